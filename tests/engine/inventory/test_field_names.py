import pytest

from foreststock.engine.inventory.field_names import named_unit, names_girth


@pytest.mark.parametrize(
    ("measures", "unit", "names"),
    [
        ("length", "inches", ["dbh_in", "DBH (in.)", "dbhIn", "DIAIN", "dia inches", "DBH at 4.5 ft (in)"]),
        ("length", "mm", ["BHD in mm", "dbhmm", "d13_mm", "D1.3m (mm)", "胸径(毫米)"]),
        ("length", "cm", ["dbh in cm", "Dia_cm", "d_1_3m_cm"]),
        ("length", "feet", ["HT_FT", "htft", "radius (feet)"]),
        ("length", "m", ["Haut_m", "height in m", "H [m]"]),
        ("length", "dm", ["h_dm"]),
        ("length", "", ["dbh", "DIA", "Dm", "D1.3m", "d_1,30m", "min_dbh", "dbh in plot", "D130"]),
        ("area", "acre", ["TPA", "TPA_UNADJ", "trees/acre", "GIS_ACRES", "area_ac"]),
        ("area", "ha", ["n_ha", "TPH", "Fläche (ha)", "areaHa", "面积公顷"]),
        ("area", "m2", ["area_m2", "area (m²)", "sq_m", "fs_area_m2"]),
        ("area", "ft2", ["area_sqft", "area ft²"]),
        ("area", "", ["area", "Shape_Area", "expansion", "factor"]),
        ("angle", "percent", ["slope_pct", "slope (%)"]),
        ("angle", "gon", ["Pen_gr"]),
    ],
)
def test_units_in_names(measures, unit, names):
    assert {name: named_unit(name, measures) for name in names} == dict.fromkeys(names, unit)


def test_girths_are_told_from_diameters():
    assert all(map(names_girth, ["girth_cm", "GBH", "Circ", "Circonférence", "CAP", "Stammumfang", "C130"]))
    assert not any(map(names_girth, ["dbh", "DAP", "circle", "d_cm"]))
