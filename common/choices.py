"""Option lists, as name → label. Modeler chains store positions, so they grow only at the end."""

METHODS = {"random_forest": "Random forest"}

UNITS = {
    "auto": "Read from the field's name",
    "m3_ha": "m³/ha",
    "t_ha": "t/ha",
    "m3_mu": "m³/mu",
    "t_mu": "t/mu",
    "m3_acre": "m³/acre",
    "ft3_acre": "ft³/acre",
    "t_acre": "t/acre",
    "m3_stand": "m³ per stand",
    "t_stand": "t per stand",
    "kg_ha": "kg/ha",
    "m2_ha": "m²/ha",
    "other": "Another quantity",
}
