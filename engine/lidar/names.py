"""What LiDAR metrics are called."""

from __future__ import annotations

PERCENTILES = (1, 5, 10, 20, 25, 30, 40, 50, 60, 70, 75, 80, 90, 95, 99)
_STATISTICS = [f"p{level}" for level in PERCENTILES]
_STATISTICS += ["max", "min", "mean", "median", "std", "var", "mean_ad", "median_ad", "skew", "kurt", "cv"]
HEIGHT = [*(f"h_{name}" for name in _STATISTICS), "h_crr", *(f"h_d{level}" for level in range(10)), "cover"]
INTENSITY = [f"i_{name}" for name in _STATISTICS]
PULSE_DENSITY = "pulse_density"
TREES = ["tree_height", "crown_width", "trees_ha"]
CANOPY_HEIGHT, ROUGHNESS, PEAK_HEIGHT = "c_height", "c_rough", "peaks_mean"
PEAKS = ["peaks_ha", "peaks_h1", "peaks_h2", "peaks_h3"]  # sums of their heights to the powers 0 to 3
CANOPY = [CANOPY_HEIGHT, ROUGHNESS, PEAK_HEIGHT, *PEAKS]
# What a model gets of `HEIGHT` by default. The rest repeat these or vary with pulse density, and cost accuracy.
MAIN_HEIGHT = ["h_p10", "h_p25", "h_p50", "h_p75", "h_p95", "h_p99", "h_mean", "h_std", "cover"]
