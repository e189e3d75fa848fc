from ...common import choices, field_choices, field_inputs, inputs
from ...processing_provider.base import Algorithm
from ...processing_provider.outputs import OutputLikeInput
from ...processing_provider.parameters import Choice, Group, Number, Text
from ...processing_provider.tables import RasterOrTable
from .. import shared


class BiomassCarbon(Algorithm):
    """Converts a map or a table of volume or biomass into biomass above and below ground, carbon and CO₂e.

    By default it uses the IPCC's 2006 factors, drawn as a line through the middles of their classes, so that more
    volume never gives less biomass. Local factors are better where you have them.
    """

    title = "Biomass and carbon"
    section = "Field data"
    inputs = [
        RasterOrTable("INPUT", "Volume or biomass", "A map, plots or stands.", required=True),
        Text("FIELD", "Its field or band", "By default band 1; in a table agb_t_ha, or else its one volume."),
        Choice(
            "UNIT",
            "Its unit",
            "Results are per hectare.",
            default=inputs.TargetInput.unit,
            options=choices.UNITS,
        ),
        Group(
            "FACTORS",
            field_inputs.Factors,
            [
                Choice(
                    "FOREST_TYPE",
                    "Forest type",
                    "Chooses the IPCC's factors.",
                    options=field_choices.FOREST_TYPES,
                ),
                Number(
                    "WOOD_DENSITY",
                    "Wood density (t/m³)",
                    "In place of the IPCC's factor.",
                    low=field_choices.MIN_WOOD_DENSITY,
                    high=field_choices.MAX_WOOD_DENSITY,
                ),
                Number(
                    "EXPANSION", "Biomass expansion factor", "Above-ground over stem biomass.", low=1, high=10
                ),
                Number(
                    "ROOT_SHOOT", "Root-to-shoot ratio", "By default the IPCC's; 0 leaves out roots.", high=5
                ),
                Number(
                    "CARBON_FRACTION", "Carbon fraction", "Of dry biomass.", low=0.3, high=0.7, advanced=True
                ),
            ],
        ),
        shared.ENCODING,
        OutputLikeInput("OUTPUT", "Biomass and carbon", "Carbon and CO₂e include the roots.", required=True),
    ]
