"""What the sensor study's networks were set against, as a paper would say it."""

from __future__ import annotations

from ...loggers import factorisation
from ...loggers.filled import Filled
from ...loggers.variants import FILL_ABLATIONS, GROWTH_ABLATIONS, Ablation
from ..citing import Methods
from ..methods.words import clauses, joined
from .gap_methods import method_phrase


def describe_comparisons(methods: Methods, filled: Filled | None, ablations: bool, rivals: bool) -> None:
    """`filled` is None if no fill was tested."""
    if filled and filled.repair.is_refined and ablations:
        methods.add(f"The filling network was also trained with {_variants(FILL_ABLATIONS)}.")
    if filled and rivals:
        _describe_fill_rivals(methods, filled)
    if ablations:
        methods.add(f"The growth network was also trained with {_variants(GROWTH_ABLATIONS)}.")
    if rivals:
        _describe_growth_rivals(methods)
    methods.new_paragraph()


def _variants(ablations: dict[str, Ablation]) -> str:
    return clauses(f"{own.meaning} ({own.label})" for own in ablations.values() if own.settings)


def _describe_fill_rivals(methods: Methods, filled: Filled) -> None:
    from ...loggers.rival_networks import FILL_WIDTH, LAYERS  # loads torch

    lags = factorisation.lags_of(filled.logged.period, len(filled.logged.values))
    rivals = [
        "linear interpolation (Lerp)",
        "interpolation at a steady relative rate, or linear where a gap's ends were zero or differed in sign (ExpInterp)",
        f"{method_phrase(methods, 'knn', filled)} (KNN)",
        f"Bayesian temporal matrix factorisation (BTMF; {methods.cite('chen2022')}) of rank "
        f"{min(len(filled.channels), factorisation.MAX_RANK)}, with lags of {joined(map(str, lags))} steps and "
        f"{factorisation.DRAWS} Gibbs draws after a burn-in of {factorisation.BURN_IN}",
    ]
    methods.add(f"The fill was compared with {clauses(rivals)}.")
    if filled.repair.is_refined:
        methods.add(
            f"Two more rivals, a bidirectional LSTM followed by a GRU (BiLSTM-GRU) and a {LAYERS}-layer transformer "
            f"encoder ({methods.cite('vaswani2017')}), had {FILL_WIDTH} units a layer. They learnt to correct linear "
            "interpolation in the long gaps, from the same hidden values as the filling network and with as "
            "many windows and steps."
        )


def _describe_growth_rivals(methods: Methods) -> None:
    from ...loggers.growth_rivals import TRIALS  # loads torch
    from ...loggers.rival_networks import GROWTH_WIDTH, LAYERS

    rivals = [
        f"a {LAYERS}-layer RNN ({methods.cite('elman1990')})",
        "a ridge autoregression on the stem's own changes, without moving-average terms, plus an LSTM of its residuals "
        f"(ARIMA-LSTM; after {methods.cite('zhang2003')})",
        f"a bidirectional LSTM whose width, depth and learning rate came from {TRIALS} trials of Bayesian optimisation "
        f"({methods.cite('snoek2012')}) within each fold's training cases (BO-BiLSTM)",
        f"an Informer ({methods.cite('zhou2021')}) with two encoder layers and one decoder layer",
    ]
    methods.add(
        f"The growth network was compared with {clauses(rivals)}.",
        f"They had {GROWTH_WIDTH} units a layer unless tuned, and were trained and averaged as it was.",
    )
