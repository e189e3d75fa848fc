"""From a list of trees to volume, biomass and carbon per hectare."""
