from ...processing_provider.base import Algorithm
from ...processing_provider.outputs import FolderOut


class SampleData(Algorithm):
    """Makes up a small forest to try the tools on: an image, a DEM, land cover, plots, stands, trees and sensors.

    It is synthetic, and no real place. Its true volume is among the files. The scan covers a small estate, whose own
    plots, trees and stands are for the chain “Trees and LiDAR to a stand table”.
    """

    title = "Make sample data"
    section = "Set-up"
    inputs = [FolderOut("OUTPUT", "Folder", "Each file's name starts with synthetic_.", required=True)]
