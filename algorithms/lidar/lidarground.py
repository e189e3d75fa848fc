from ...processing_provider.base import Algorithm
from ...processing_provider.outputs import FileOut
from .. import clouds


class LidarGround(Algorithm):
    """Marks outliers as noise (class 7) and classifies the ground (class 2) by progressive TIN densification.

    The other LiDAR tools do this by themselves where a cloud has no ground. Use this one to keep the result, or to
    change its settings.
    """

    title = "Classify ground"
    section = "LiDAR"
    inputs = [
        clouds.clouds(is_ground=True),
        FileOut(
            "OUTPUT", "Classified cloud", "All tiles as one file.", required=True, filter=clouds.CLOUD_FILES
        ),
    ]
