"""`predict`, file to file, against scikit-learn's support vector `predict` with its pixels already in memory."""

import numpy as np
from bench_forest import race_learner, scene
from measure import race_header
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from foreststock.engine.learners.kernels.scaling import standard_scaling
from foreststock.engine.learners.svr import as_radial


def main(folder):
    bands, volume = scene(1000)
    chosen = np.random.default_rng(0).choice(len(volume), 1000)
    features = bands.reshape(len(bands), -1)[:, chosen].astype(float)
    peer = make_pipeline(StandardScaler(), SVR(C=100, gamma=0.05)).fit(features.T, volume[chosen])
    race_header("scikit-learn")
    race_learner(
        folder,
        "RBF, 1,000 plots",
        bands,
        peer,
        "svr",
        as_radial(peer[-1], standard_scaling(features), 0, 1),
        25,
    )
