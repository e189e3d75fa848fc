"""Option lists for tree lists and carbon. As in `choices`, they grow only at the end."""

from . import resource_table

DBH_UNITS = {
    "cm": "Diameter in cm",
    "mm": "Diameter in mm",
    "inches": "Diameter in inches",
    "m": "Diameter in m",
    "girth_cm": "Girth in cm",
    "girth_mm": "Girth in mm",
    "girth_inches": "Girth in inches",
    "girth_m": "Girth in m",
    "auto": "As the field's name says, or else a diameter in cm",
}
TREE_HEIGHT_UNITS = {
    "m": "Metres",
    "feet": "Feet",
    "dm": "Decimetres",
    "auto": "As the field's name says, or else metres",
}
AREAS = {
    "ha": "Trees per hectare",
    "acre": "Trees per acre",
    "mu": "Trees per mu",
    "auto": "As the field's name says, or else per hectare",
}
SLOPE_UNITS = {
    "degrees": "Degrees",
    "percent": "Percent",
    "auto": "As the field's name says, or else degrees",
}
_EQUATIONS = resource_table("equations")
VOLUME_EQUATIONS = {
    "species": "By species",
    **{row["name"]: row["title"] for row in _EQUATIONS if row["gives"] == "volume"},
}
BIOMASS_EQUATIONS = {
    "species": "By species",
    "jenkins": "Jenkins: the group of each tree's genus",
    **{row["name"]: row["title"] for row in _EQUATIONS if row["gives"] == "biomass"},
}
FOREST_TYPES = {row["name"]: row["title"] for row in resource_table("ipcc")}

MIN_WOOD_DENSITY, MAX_WOOD_DENSITY = 0.05, 1.5  # g/cm³
MIN_PLOT_AREA = 2  # m²
