import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreststock.engine.inventory.quantity import Quantity
from foreststock.engine.modelling.relations import Diameter, Parts, Relations


def divided(whole, parts, random):
    return whole * random.dirichlet(np.full(parts, 0.4), len(whole)).T


@given(seed=st.integers(0, 999), species=st.integers(2, 12), decimals=st.sampled_from([1, 9]))
def test_parts_by_species_and_by_size_are_found_in_rounded_tables_and_add_up(seed, species, decimals):
    random = np.random.default_rng(seed)
    volume = random.gamma(3, 80, 70) * (np.arange(70) > 2)
    biomass = volume * random.uniform(0.4, 0.6, 70)
    observed = np.vstack([volume, biomass, divided(volume, species, random), divided(volume, 3, random)])
    relations = Relations.among(observed.round(decimals))
    by_species, by_size = list(range(2, 2 + species)), list(range(2 + species, 5 + species))
    assert sorted(one.parts for one in relations.sums) == [by_species, by_size] and not relations.diameters
    estimates = observed * random.uniform(0.5, 1.5, observed.shape)
    estimates[by_size, 5] = 0
    fixed = relations.reconciled(estimates.copy())
    np.testing.assert_allclose(
        [fixed[by_species].sum(axis=0), fixed[by_size].sum(axis=0)], [estimates[0]] * 2
    )
    np.testing.assert_equal(fixed[:2], estimates[:2])


def test_parts_of_parts_add_up_and_a_rare_species_is_one():
    pine, spruce, birch = np.random.default_rng(0).gamma(1, 80, (3, 400))
    larch = np.where(np.arange(400) == 333, 20.0, 0)
    observed = np.array([pine, spruce, larch, birch, pine + spruce + larch, pine + spruce + larch + birch])
    assert Relations.among(observed).sums == [Parts(5, [3, 4]), Parts(4, [0, 1, 2])]


def test_a_part_of_an_unlisted_rest_only_stays_below_the_whole():
    pine, spruce, birch = np.random.default_rng(0).gamma(1, 80, (3, 40))
    observed = np.array([pine + spruce + birch / 5, pine, spruce])
    relations = Relations.among(observed)
    assert relations == Relations()
    relations = relations.with_ceilings(
        observed, [Quantity("a", "m3_ha"), Quantity("b", "m3_ha"), Quantity("c", "t_ha")]
    )
    assert relations.reconciled(np.array([[100.0], [120], [120]])).ravel().tolist() == [100, 100, 120]


@pytest.mark.parametrize("factor", [40_000 / np.pi, 1 / 0.005454154], ids=["metric", "US"])
def test_the_quadratic_mean_diameter_follows_and_never_runs_away(factor):
    stems, diameter = np.random.default_rng(0).uniform([[200], [8]], [[2000], [40]], (2, 40))
    observed = np.array([diameter * 0.93, stems, diameter.round(1), stems * diameter**2 / factor])
    relations = Relations.among(observed)
    assert relations.diameters == [Diameter(2, 3, 1, pytest.approx(factor))]
    basal_area = 1000 * 21**2 / factor
    estimates = np.array([[19.0] * 3, [1000, 0, 900], [20] * 3, [basal_area, basal_area, 0]])
    _, stems, diameters, areas = relations.reconciled(estimates)
    assert diameters.tolist() == pytest.approx([21, 26, 20]) and (stems[0], stems[2]) == (1000, 0)
    np.testing.assert_allclose(stems * diameters**2 / factor, areas)
