import pytest

from foreststock.engine.inventory.quantity import unit_in_name


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("agb02_t_ha", "t_ha"),
        ("V_ha", "m3_ha"),
        ("vol_mu", "m3_mu"),
        ("cuft_ac", "ft3_acre"),
        ("ALLBIO02_KGH", "kg_ha"),
        ("G_m2_ha", "m2_ha"),
        ("volume_change", "other"),
        ("N_ha", "other"),
    ],
)
def test_units_are_read_from_names(name, unit):
    assert unit_in_name(name)[0] == unit
