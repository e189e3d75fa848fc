"""The published estimates and errors of Hill, Massey and Mandallaz (2021) and of Breidenbach and Astrup (2012)."""

import numpy as np
import pandas as pd
import pytest

from foreststock.engine.estimation.eblup import eblup
from foreststock.engine.estimation.estimator import mean_residual
from foreststock.engine.estimation.patches import Patches, variance_of_sums
from foreststock.engine.estimation.regression import Regression, variance_at

METRICS = ["mean", "stddev", "max", "q75"]


def with_intercept(values):
    return np.column_stack([np.ones(len(values)), values]).astype(float)


def mean_of(values, clusters=None):
    values = np.asarray(values)
    ones = np.ones(len(values))
    return mean_residual(values, 0 * ones, ones, np.arange(len(values)) if clusters is None else clusters)


def grisons(data, case):
    """The estimate, the external variance and the g-weight variance."""
    points = pd.read_csv(data / "sae-swiss/grisons.csv")
    is_inside = ((points.smallarea == case.area) | (case.area == "all")).to_numpy()
    is_plot, terms = (points.phase_id_2p == 2).to_numpy(), with_intercept(points[METRICS])
    true_means = pd.read_csv(data / "sae-swiss/grisons_true_means.csv", index_col="area")
    means = np.r_[1, true_means.loc[case.area]]
    if case.estimator == "extended":
        terms, means = np.c_[terms, is_inside], np.r_[means, 1]
    line = Regression.fit(terms[is_plot], points.tvol[is_plot].to_numpy(), np.ones(is_plot.sum()))
    own = mean_of(line.residuals[is_inside[is_plot]])
    external, of_means = own.variance, 0
    if case.predictor_means == "sampled":  # the first phase is a sample too
        means = np.average(terms[is_inside], axis=0, weights=points.boundary_weights[is_inside])
        predictions = terms[is_inside] @ line.coefficients
        of_means = mean_of(predictions).variance
        external = own.variance + of_means
        if case.area != "all":
            measured = (is_plot & is_inside).sum() / is_inside.sum()
            external = (
                measured * mean_of(points.tvol[is_plot & is_inside]).variance + (1 - measured) * own.variance
            )
        # The paper centres the points on their weighted mean.
        of_means += (predictions.mean() - means @ line.coefficients) ** 2 / (len(predictions) - 1)
    estimate = means @ line.coefficients
    variance = variance_at(means[None], line.covariance(line.residuals**2))[0] + of_means
    if case.estimator == "synthetic_plus_residual":
        return estimate + own.shift, external, variance + own.variance
    return estimate, np.nan if case.estimator == "synthetic" else external, variance


def test_the_two_phase_estimates_of_grisons(data):
    published = pd.read_csv(data / "sae-swiss/published.csv").query("data == 'grisons' and phases == 2")
    assert len(published) == 10
    found = [grisons(data, case) for case in published.itertuples()]
    np.testing.assert_allclose(found, published[["estimate", "ext_variance", "g_variance"]], rtol=1e-6)


@pytest.mark.parametrize("estimator", ["extended", "synthetic_plus_residual"])
def test_the_cluster_sample_of_zurichberg(data, estimator):
    published = pd.read_csv(data / "sae-swiss/published.csv").query("data == 'zberg'").set_index("estimator")
    points = pd.read_csv(data / "sae-swiss/zberg.csv")
    is_inside, is_plot = (points.ismallold == 1).to_numpy(), (points.phase_id_2p == 2).to_numpy()
    terms = with_intercept(
        pd.get_dummies(points[["stade", "couver", "melange"]].astype(str), drop_first=True)
    )
    if estimator == "extended":
        terms = np.c_[terms, is_inside]
    clusters = pd.DataFrame(np.c_[points.basal, terms][is_plot]).groupby(points.cluster[is_plot].to_numpy())
    means = clusters.mean().to_numpy()
    line = Regression.fit(means[:, 1:], means[:, 0], clusters.size().to_numpy())
    predictions = terms @ line.coefficients
    first = mean_of(predictions[is_inside], points.cluster[is_inside])
    is_own = is_inside & is_plot
    own = mean_of((points.basal - predictions)[is_own], points.cluster[is_own])
    estimate = first.shift
    variance = (
        first.variance
        + variance_at(terms[is_inside].mean(axis=0)[None], line.covariance(line.residuals**2))[0]
    )
    if estimator != "extended":
        estimate, variance = estimate + own.shift, variance + own.variance
    expected = published.loc[estimator, ["estimate", "g_variance"]].tolist()
    assert [estimate, variance] == pytest.approx(expected, rel=1e-6)


def test_the_norwegian_municipalities(data):
    plots, domains, published, computed = (
        pd.read_csv(data / f"sae-norway/{name}.csv") for name in ("plots", "domains", "published", "computed")
    )
    terms, means = with_intercept(plots["mean.canopy.ht"]), with_intercept(domains["mean.canopy.ht.bar"])
    biomass, areas = plots["biomass.ha"].to_numpy(), plots["domain.ID"].to_numpy() - 1
    line, mixed = Regression.fit(terms, biomass, np.ones(len(plots))), eblup(terms, biomass, areas, means)
    synthetic, known = means @ line.coefficients, mixed.from_area + mixed.from_coefficients
    found = {
        "synthetic": synthetic,
        "eblup": mixed.estimates,
        "eblup_se_1": np.sqrt(known + 2 * mixed.from_variances * mixed.surprise),
        "eblup_se_2": np.sqrt(mixed.mean_squared_error),
    }
    for name, values in found.items():
        np.testing.assert_allclose(values, published[name], atol=0.0051, err_msg=name)
    np.testing.assert_allclose(
        np.sqrt(known + 2 * mixed.from_variances), computed.eblup_se_prasad_rao, atol=1e-3
    )
    for area in np.flatnonzero(published.n > 1):  # one plot has no standard error
        own = mean_of(line.residuals[areas == area])
        expected = published.loc[area, ["greg", "greg_se"]].tolist()
        assert [synthetic[area] + own.shift, own.variance**0.5] == pytest.approx(expected, abs=0.0051)


def test_the_norwegian_stand(data):
    plots, cells = (pd.read_csv(data / f"sae-norway/{name}.csv") for name in ("volume_plots", "stand_cells"))
    heights, count = plots["Elev.Mean"].to_numpy(), len(cells)
    line = Regression.fit(with_intercept(heights), plots["vol.2011"].to_numpy(), 1 / heights)
    scale = np.sum(line.residuals**2 / heights) / (len(plots) - 2)
    of_line = variance_at(with_intercept([cells["Elev.Mean"].mean()]), line.covariance(scale * heights))[0]
    points = Patches.squares(cells[["E", "N"]].to_numpy(float), np.zeros(count))
    weights = np.sqrt(scale * cells["Elev.Mean"].to_numpy()) / count
    (of_cells,) = variance_of_sums(points, weights, np.zeros(count, int), 1, np.array([1e-3, 23 / 2**0.5]))
    np.testing.assert_allclose(
        np.sqrt(of_line + np.r_[0, of_cells]), [10.69396, 38.05104, 47.23384], rtol=1e-6
    )
