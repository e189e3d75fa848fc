"""What the five studies' ready chains hold. make_models.py writes them."""

from typing import Any, NamedTuple


class Step(NamedTuple):
    algorithm: str
    settings: dict[str, Any]  # a tuple is an earlier step's output
    outputs: dict[str, str]  # the labels of those that the chain gives


class StudyChain(NamedTuple):
    """An input reaches every step that has a parameter of its name. Names have spaces between."""

    title: str
    help: str
    steps: dict[str, Step]  # by id, which the released names of outputs hold, as in `train:Report`
    in_sight: str
    advanced: str
    required: str = "IMAGE"
    texts: dict[str, tuple[str, str]] = {}  # noqa: RUF012  # labels and help, where the step's own would say too little


_REPORT = {"REPORT": "Report", "REPORT_FOLDER": "Figures and tables"}
_MODEL = {"MODEL": ("train", "MODEL")}
_MASK = "MASK_POLYGONS MASK_RASTER MASK_CLASSES"
# They include every setting that a step may stop and ask for.
_ADVANCED = """
    AREA EXTENT UNCERTAINTY EXTRAPOLATE METHOD MIN_R MAX_P VALIDATION FOLDS REPEATS TEST_SHARE CLUSTER_FIELD PLOT_ID_FIELD
    WEIGHTING KEEP_OUTLIERS X_FIELD Y_FIELD PLOTS_CRS RADIUS_FIELD AREA_FIELD INWARD_BUFFER MIN_AREA MIN_OBSERVED
    BAND_ROLES SCALE OFFSET HEIGHT_UNIT RESOLUTION ENCODING SEED
"""
_CLASS_FIELD = (
    "Species or forest type",
    "A field of the plots. The report describes them, and gives the bias, by its classes.",
)


def _steps(study: str, map_id: str = "predict", **outputs: str) -> dict[str, Step]:
    return {
        "train": Step("mapstudy", {"STUDY": study}, {**_REPORT, "MODEL": "Model", **outputs}),
        map_id: Step("predict", _MODEL, {"OUTPUT": "Map"}),
    }


# By file.
CHAINS = {
    "landsat": StudyChain(
        "Landsat 8 with CNN-LSTM-Attention",
        "Redoes Wang et al. (2024), Remote Sensing 16(2), 324. It screens about 80 predictors, leaves out each group in "
        "turn, compares linear regression, a random forest and a neural network with CNN-LSTM-Attention on an 80/10/10 "
        "split, and maps the last. Needs PyTorch.",
        _steps("landsat"),
        f"PLOTS TARGET UNIT RADIUS CLASS_FIELD IMAGE SENSOR LEVEL SERIES DEM POLYGONS POLYGON_FIELDS {_MASK}",
        f"CLASS_RASTERS CATEGORICAL STEPS {_ADVANCED}",
        texts={
            "PLOTS": (
                "Plots or stands",
                "The study used stands, whose polygons also give it a surveyed total.",
            ),
            "CLASS_FIELD": _CLASS_FIELD,
            "IMAGE": (
                "Landsat 8 or 9 image",
                "Bands 1 to 7, as from Prepare imagery. The map follows its grid.",
            ),
            "POLYGONS": ("Soil polygons", "A layer with the soil in its fields. It may be the stands."),
            "POLYGON_FIELDS": (
                "Soil fields",
                "The study's are texture, depth, humus depth and type. Name fields of class codes under Advanced too.",
            ),
            "CLASS_RASTERS": ("Soil rasters", "Of classes, in place of polygons or beside them."),
        },
    ),
    "lidar": StudyChain(
        "Aerial colour and LiDAR with residual kriging",
        "Redoes Hu et al. (2021), Sensors 21(23), 7796. It screens visible-light indices, textures, terrain and LiDAR "
        "metrics, compares a random forest, support vector regression and a neural network with and without kriged "
        "residuals, and maps the kriged forest. Leave-one-out takes some minutes on a hundred plots.",
        _steps("lidar"),
        f"PLOTS TARGET UNIT RADIUS CLASS_FIELD IMAGE DEM POINT_CLOUDS CLOUD_CRS {_MASK}",
        f"SENSOR Z_UNIT Z_VALUES CLASSES RECLASSIFY VARIOGRAM {_ADVANCED}",
        "IMAGE POINT_CLOUDS",
        {
            "CLASS_FIELD": _CLASS_FIELD,
            "IMAGE": ("Aerial colour image", "Red, green and blue, such as an orthophoto."),
            "DEM": ("Elevation model", "For elevation and slope. LiDAR surfaces makes one from the points."),
        },
    ),
    "stands": StudyChain(
        "Stands with linear and tree models",
        "Redoes the study in Sustainability 14(19), 12187 (2022). It compares linear regression, a decision tree, a random "
        "forest and extra trees on a 70:30 split of the stands, from NDVI, rainfall and terrain, and again with the "
        "measured height, diameter and age. It maps the decision tree.",
        {
            **_steps("stands", "krige", SURFACE="Kriged surface"),
            "predicttable": Step(
                "predicttable", {**_MODEL, "INPUT": ("train", "EXTRACTED")}, {"OUTPUT": "Stands"}
            ),
        },
        f"PLOTS TARGET UNIT MEASURED_FIELDS CLASS_FIELD IMAGE SENSOR LEVEL DEM RASTERS {_MASK}",
        _ADVANCED.replace("MIN_R MAX_P", ""),
        texts={
            "PLOTS": ("Stands", "Polygons with their surveyed volume."),
            "CLASS_FIELD": _CLASS_FIELD,
            "IMAGE": ("Image", "With red and near-infrared bands, for NDVI. The map follows its grid."),
            "RASTERS": (
                "Rainfall",
                "A raster of the year's rainfall, in any CRS and resolution. Each band is a predictor.",
            ),
        },
    ),
    "sentinel": StudyChain(
        "Sentinel-2 with pigeon-inspired SVR",
        "Redoes the study in Forests 17(5), 524 (2026). It screens over a hundred predictors, compares a random forest and "
        "support vector regression with one that a pigeon-inspired search tunes, on a 70:30 split and on five folds, and "
        "maps the last.",
        _steps("sentinel"),
        f"PLOTS TARGET UNIT RADIUS CLASS_FIELD IMAGE SENSOR LEVEL DEM {_MASK}",
        f"PIGEONS ITERATIONS {_ADVANCED}",
        texts={
            "CLASS_FIELD": _CLASS_FIELD,
            "IMAGE": (
                "Sentinel-2 image",
                "Its ten bands of 10 and 20 m, as from Prepare imagery. The map follows its grid.",
            ),
        },
    ),
    "sensors": StudyChain(
        "Sensor gaps and stem growth with L²",
        "Redoes Jiang et al. (2025), Forests 16(6), 895. It fills a logger table's gaps, predicts a stem's growth and "
        "ranks its drivers, with the ablation and the comparison of both networks. Needs PyTorch, and takes minutes.",
        {
            "study": Step(
                "sensorstudy",
                {},
                {"OUTPUT": "Filled table", "FORECASTS": "Forecasts", "IMPORTANCE": "Drivers", **_REPORT},
            )
        },
        "INPUT TIME_FIELD TARGET CHANNELS HORIZON LOOKBACK",
        "ABLATIONS RIVALS DATE_ORDER CHECK JUMP ENCODING SEED",
        required="",
    ),
}
