"""Option lists, as name → label. Modeler chains store positions, so they grow only at the end."""

from . import resource_table
from .units import label_of

# Each but the ensemble is a file of that name in engine/learners.
METHODS = {
    "auto": "Automatic ensemble",
    "random_forest": "Random forest",
    "linear": "Linear regression",
    "decision_tree": "Decision tree",
    "extra_trees": "Extra trees",
    "gradient_boosting": "Gradient boosting",
    "knn": "Nearest neighbours",
    "svr": "Support vector regression",
    "pio_svr": "Support vector regression with pigeon-inspired search",
    "ann": "Neural network",
    "gaussian_process": "Gaussian process",
    "cnn_lstm_attention": "CNN-LSTM-Attention",
    "lstm": "LSTM",
}
# As the dialogs offer them. Reports have the plain titles.
METHOD_OPTIONS = {
    name: f"{title} (needs PyTorch)" if name in ("cnn_lstm_attention", "lstm") else title
    for name, title in METHODS.items()
}
PRESETS = {
    "none": "None",
    "paper_000": "Landsat 8 study: 80/10/10 hold-out",
    "paper_001": "Aerial colour and LiDAR study: screening, leave-one-out, kriging",
    "paper_002": "Stand study: small trees",
    "paper_004": "Sentinel-2 study: screening, 7:3 hold-out",
}
STUDIES = {
    "landsat": "Landsat 8 with CNN-LSTM-Attention",
    "lidar": "Aerial colour and LiDAR with residual kriging",
    "stands": "Stands with linear and tree models",
    "sentinel": "Sentinel-2 with pigeon-inspired SVR",
}
VALIDATIONS = {
    "auto": "Random folds if the plots are spread out, else kNNDM",
    "kfold": "Random folds",
    "holdout": "Hold-out (7:3 by default)",
    "holdout_80_10_10": "Hold-out: 80% training, 10% validation, 10% test",
    "leave_one_out": "Leave one out",
    "grouped": "Folds of whole groups",
    "blocks": "Spatial blocks",
    "knndm": "kNNDM: spatial folds that match the map's distances",
}
SEARCHES = {
    "auto": "Grid search for the methods that need it",
    "none": "None",
    "grid": "Grid search",
    "random": "Random search",
}
NORMALISATIONS = {"auto": "By method", "standard": "Mean 0, standard deviation 1", "range": "From 0 to 1"}
KRIGING = {"auto": "Only where it helps", "no": "No", "yes": "Yes"}
VARIOGRAMS = {
    "auto": "The best fit",
    "spherical": "Spherical",
    "exponential": "Exponential",
    "gaussian": "Gaussian",
}
CORRELATIONS = {"pearson": "Pearson", "spearman": "Spearman"}
WEIGHTINGS = {"auto": "By area for stands, equally for plots", "equal": "Equally", "area": "By area"}
DESIGNS = {
    "unknown": "Unknown or purposive: no confidence interval",
    "random": "Simple random or systematic",
    "stratified": "Stratified by the grouping field",
    "clustered": "Clusters of plots",
    "weights": "Unequal probabilities",
}

_STOCK_UNITS = "m3_ha t_ha m3_mu t_mu m3_acre ft3_acre t_acre m3_stand t_stand kg_ha m2_ha"
UNITS = {
    "auto": "Read from the field's name",
    **{unit: label_of(unit) for unit in _STOCK_UNITS.split()},
    "other": "Another quantity",
    **{
        unit: label_of(unit)
        for unit in ("tc_ha", "tco2e_ha", "ton_acre", "lb_acre", "ft2_acre", "kg_m2", "g_m2")
    },
}
UNIT_SYSTEMS = {"metric": "Metric", "us": "US: feet, inches, acres and short tons"}

SENSORS = {
    "auto": "Read from the image",
    "sentinel2": "Sentinel-2",
    "landsat_oli": "Landsat 8 or 9",
    "landsat_etm": "Landsat 7",
    "landsat_tm": "Landsat 4 or 5",
    "rgb": "Camera: red, green, blue",
    "rgbn": "Camera: red, green, blue, near infrared",
    "bgrn": "Four bands: blue, green, red, near infrared",
}
LEVELS = {"auto": "Read from the image", "surface": "Surface reflectance", "toa": "Top of atmosphere"}
HEIGHT_UNITS = {"auto": "The band's unit, or else the CRS's", "metres": "Metres", "feet": "Feet"}
Z_UNITS = {**HEIGHT_UNITS, "auto": "As the file's CRS says"}
Z_VALUES = {"auto": "Tell from the points", "elevations": "Elevations", "heights": "Heights above the ground"}

INDICES = {
    row["name"]: f"{row['name'].upper()}: {row['title']}" for row in resource_table("indices") if row["title"]
}
TASSELED_CAPS = {
    "auto": "By sensor and processing level",
    **{row["set"]: row["title"] for row in resource_table("tasseled_cap") if row["title"]},
}
MEASURES = {
    "mean": "Mean",
    "variance": "Variance",
    "homogeneity": "Homogeneity",
    "contrast": "Contrast",
    "dissimilarity": "Dissimilarity",
    "entropy": "Entropy",
    "second_moment": "Second moment",
    "correlation": "Correlation",
}
TERRAIN = {
    "elevation": "Elevation",
    "slope": "Slope",
    "aspect": "Aspect",
    "northness": "Northness",
    "eastness": "Eastness",
    "slope_sin": "Sine of the slope",
    "aspect_cos": "(cos aspect + 1) / 2",
    "trasp": "Solar radiation index",
    "twi": "Wetness index",
}
PREDICTOR_SETS = {
    "auto": "Bands, with the indices, textures and terrain that usually help",
    "bands": "Only the bands and elevation",
    "paper_000": "Landsat 8 study: indices, tasseled cap, components, 56 textures",
    "paper_001": "Aerial colour study: 17 visible-light indices, 24 textures",
    "paper_002": "Stand study: NDVI and transformed terrain",
    "paper_004": "Sentinel-2 study: indices, tasseled cap, components, 80 textures",
}
SCALINGS = {
    "auto": "Only if the inputs are not all reflectance",
    "covariance": "No: use the covariance matrix",
    "correlation": "Yes: use the correlation matrix",
}

FILL_METHODS = {
    "auto": "The best blend for each channel",
    "linear": "Linear interpolation",
    "knn": "Nearest neighbours",
    "boosting": "Gradient boosting",
    "lrtc_tnn": "LRTC-TNN",
    "l2": "L²",
    "mdc": "Mean diurnal course",
    "mds": "Marginal distribution sampling",
}
L2_NETWORKS = {"published": "As published", "skip": "One-dimensional, with skip connections"}
DATE_ORDERS = {"auto": "Tell from the dates", "dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}
TO_RADIUS = {
    "none": "No: keep the readings' scale",
    "diameter": "From diameter",
    "circumference": "From circumference",
}
YEAR_STARTS = {
    "auto": "Tell from the growth",
    "january": "January",
    "july": "July, as in the southern hemisphere",
}
STEM_RESPONSES = {"size": "The change of size", "growth": "Growth", "deficit": "Tree water deficit"}
GROWTH_MODELS = {"auto": "Whichever tests best", "network": "LSTM network", "linear": "Linear model"}

MAX_WINDOW, MAX_LEVELS, MAX_SHIFT = 101, 256, 50
