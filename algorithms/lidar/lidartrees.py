from ...common import cloud_inputs
from ...processing_provider.base import Algorithm
from ...processing_provider.outputs import TableOut
from ...processing_provider.parameters import Group, Number
from ...processing_provider.tables import Table
from .. import clouds


class LidarTrees(Algorithm):
    """Finds tree tops in a point cloud, and their crowns by watershed.

    To correct the result, add, move or delete tops in QGIS, and run again with them as the edited tops. Trees
    under the canopy are not seen.
    """

    title = "Tree tops and crowns"
    section = "LiDAR"
    inputs = [
        clouds.clouds(),
        Table("EDITED_TOPS", "Edited tops", "Crowns are grown from these points, and no others are sought."),
        Group(
            "SEARCH",
            cloud_inputs.TreeSearch,
            [
                Number(
                    "MIN_TREE_HEIGHT",
                    "Minimum tree height (m)",
                    "Lower canopy belongs to no crown.",
                    low=0.5,
                    high=100,
                ),
                Number(
                    "TOP_SPACING",
                    "Minimum distance between tops (m)",
                    "Raise it if crowns are split.",
                    high=12,
                ),
                Number(
                    "SPACING_GROWTH",
                    "Added per metre of height",
                    "Taller trees stand further apart.",
                    high=0.5,
                    advanced=True,
                ),
                Number(
                    "RESOLUTION",
                    "Cell size (m)",
                    "Of the canopy height model.",
                    low=0.2,
                    high=3,
                    advanced=True,
                ),
            ],
        ),
        TableOut("TOPS", "Tree tops", "With height_m, crown_m (width) and crown_m2.", required=True),
        TableOut("CROWNS", "Crowns", "Polygons with the same fields."),
    ]
