"""Convolution, pooling, an LSTM and scaled dot-product attention (Vaswani et al. 2017), after the Landsat 8 study."""

from __future__ import annotations

from dataclasses import replace

from . import lstm
from .cases import Cases
from .kernels.recurrent import Recurrent


def fit(cases: Cases, settings: lstm.Settings) -> Recurrent:
    from .recurrent_training import fit_recurrent

    return fit_recurrent(cases, settings, has_attention=True)


LEARNER = replace(lstm.LEARNER, fit=fit)
