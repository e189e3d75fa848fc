import numpy as np

from foreststock.engine.modelling.pigeons import optimise


def test_pigeons_find_a_minimum_far_from_the_origin():
    runs = [optimise(lambda at: float(np.hypot(*(at - [0.8, 0.9]))), 2, 20, 30, seed) for seed in range(20)]
    assert np.median([history[-1] for _, history in runs]) < 0.005
    assert all(len(history) == 30 and history == sorted(history, reverse=True) for _, history in runs)
