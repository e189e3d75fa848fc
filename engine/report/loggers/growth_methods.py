"""How a stem's change was modelled, tested and explained, as a paper would say it."""

from __future__ import annotations

from ...inventory.equation_use import counted
from ...loggers.growth import BACKGROUND, MODEL_NAMES, Growth
from ...loggers.growth_models import STOPPING_GROUPS
from ..citing import Methods
from .record import duration, time_text


def response_name(growth: Growth) -> str:
    return {"size": "change", "growth": "growth", "deficit": "water deficit"}[growth.settings.response]


def describe_growth(methods: Methods, growth: Growth) -> None:
    _describe_cases(methods, growth)
    if "network" in growth.errors:
        _describe_network(methods, growth)
    persistence = "as much growth as just before" if growth.settings.response == "growth" else "no change"
    first = growth.cases.starts[growth.folds[0][0]]
    methods.add(
        f"The last {len(growth.forecasts):,} cases, from {time_text(growth.logged, first)}, were tested in "
        f"{len(growth.folds)} consecutive folds. A fold's scaling and models came only from cases that had ended "
        "when it began.",
        f"Persistence ({persistence}), a steady trend (the mean change) and a linear model (ridge regression on the "
        "inputs) were scored on the same cases.",
        f"MASE ({methods.cite('hyndman2006')}) was the MAE over the mean absolute change from one step to the "
        "next before the fold.",
    )
    if growth.settings.model == "auto":
        methods.add(
            "Each fold was predicted by the model with the lowest RMSE in the folds before it; the first, by the "
            "best on the last cases before it, or by the linear model if those were too few.",
            f"Over all folds, {MODEL_NAMES[growth.model]} had the lowest RMSE.",
        )
    if growth.effects:
        methods.add(
            f"The drivers were ranked by permutation SHAP values ({methods.cite('strumbelj2014', 'lundberg2017')}) "
            f"of {MODEL_NAMES[growth.model]} trained on all cases, for {len(growth.effects.cases)} random cases against "
            f"{BACKGROUND} background cases, with a driver's whole window swapped at once."
        )
    methods.new_paragraph()


def _describe_network(methods: Methods, growth: Growth) -> None:
    from ...loggers.growth_network import describe  # loads torch

    methods.add(
        f"The network was the LSTM ({methods.cite('hochreiter1997')}) of {methods.cite('study_sensors')}.",
        describe(growth.settings),
        f"The forecasts of {len(STOPPING_GROUPS)} such networks were averaged, each trained by AdamW "
        f"({methods.cite('loshchilov2019')}) and stopped early on its own stretches of the training period.",
    )


def _describe_cases(methods: Methods, growth: Growth) -> None:
    cases, logged = growth.cases, growth.logged
    concurrent = ", and from the other channels during the change" if growth.settings.concurrent else ""
    response, own = growth.settings.response, "changes"
    if response != "size":
        own = "changes and deficit"
        methods.add(
            f"Growth and tree water deficit were those of the zero-growth concept ({methods.cite('zweifel2016')}), "
            "each from the readings up to its own time. A negative forecast was set to zero."
        )
    span = "after" if response == "deficit" else "over"
    methods.add(
        f"The {response_name(growth)} of {logged.fields[0]} {span} {duration(cases.ahead * logged.step)} was predicted "
        f"from its own {own} and the other channels in the {duration(cases.behind * logged.step)} before{concurrent}.",
        f"The inputs were means of observed values in {counted(cases.windows.shape[1], 'interval')}; an interval "
        "with none got the training mean. No filled or rejected value was used, as an input or as a target.",
    )
    possible = len(logged.values) - cases.ahead - cases.behind
    methods.add(
        f"Of {possible:,} possible cases, {len(cases.starts):,} were used, all with both ends observed and no reset "
        "or pause between them."
    )
