"""The job behind Classify ground."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...common.cloud_inputs import Clouds
from ..lidar.cloud import Cloud
from ..lidar.writing import check_writable, write_cloud
from ..runtime import feedback, staging
from ..runtime.job import job


@job()
def lidarground(clouds: Clouds, output: str) -> dict[str, Any]:
    """Writes the cloud with its outliers and its ground classified."""
    staging.claim(output)
    cloud = Cloud(
        replace(clouds, z_values="elevations", remove_outliers=True), is_rewritten=True, with_heights=False
    )
    check_writable(cloud, output)
    with feedback.step(0, 0.7):
        cloud.prepare()
    with feedback.step(0.7, 1, "Writing points"):
        write_cloud(cloud, output, as_heights=False)
    return {}
