"""The figures of reports."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

GREEN, GREY, BROWN = "#25804a", "#6b7280", "#b4652a"
_MOST_BARS = 20

matplotlib.rcParams.update(
    {
        "text.parse_math": False,  # a $ in a field's name is a $
        "font.size": 9.5,
        "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
    }
)


def new_chart(x_label: str, y_label: str, width: float = 4.6, height: float = 4.2) -> tuple[Figure, Any]:
    figure = Figure((width, height), layout="tight")
    return figure, figure.add_subplot(xlabel=x_label, ylabel=y_label)


def shortened(name: str) -> str:
    return name if len(name) <= 30 else f"{name[:14]}…{name[-15:]}"


def with_unit(text: str, unit: str) -> str:
    return f"{text} ({unit})" if unit else text


def observed_against_predicted(observed: np.ndarray, predicted: np.ndarray, unit: str) -> Figure:
    figure, axes = new_chart(with_unit("Predicted", unit), with_unit("Observed", unit))
    is_crowded = len(observed) > 1500
    axes.scatter(
        predicted, observed, 5 if is_crowded else 16, GREEN, alpha=0.55, linewidths=0, rasterized=is_crowded
    )
    low, high = min(observed.min(), predicted.min()), max(observed.max(), predicted.max())
    span = (low - 0.04 * (high - low), high + 0.04 * (high - low))
    axes.plot(span, span, color=GREY, linewidth=1, linestyle="--", label="1:1")
    axes.set(xlim=span, ylim=span, aspect="equal")
    axes.legend(loc="lower right")
    return figure


def ranking(names: Sequence[str], values: np.ndarray, label: str) -> Figure:
    order = np.argsort(-np.abs(values), kind="stable")[:_MOST_BARS]
    order = order[np.argsort(values[order], kind="stable")]
    figure, axes = new_chart(label, "", height=min(1.4 + 0.3 * len(order), 4.2))
    axes.barh(range(len(order)), values[order], color=GREEN, height=0.7)
    axes.set_yticks(range(len(order)), [shortened(names[index]) for index in order])
    axes.tick_params(axis="y", length=0)
    axes.margins(y=0.01)
    return figure


def scree(shares: np.ndarray, kept: int) -> Figure:
    figure, axes = new_chart("Component", "Share of variance (%)", 6, 3)
    numbers = np.arange(len(shares))[: max(kept, _MOST_BARS)] + 1
    axes.bar(numbers, shares[: len(numbers)], color=[GREEN if number <= kept else GREY for number in numbers])
    axes.plot(numbers, np.cumsum(shares)[: len(numbers)], "o-", color=BROWN, markersize=3, label="Cumulative")
    axes.locator_params(axis="x", integer=True)
    axes.legend(loc="center right")
    return figure
