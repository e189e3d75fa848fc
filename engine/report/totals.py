"""The report on stand totals."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...common.choices import DESIGNS
from ...common.status import Status
from ..inventory.quantity import Quantity
from ..modelling.scores import score
from . import charts
from .document import Report, figure_text

_HEADINGS = {
    "forest_ha": "Forest (ha)",
    "unobserved_pct": f"{Status.UNOBSERVED.label} (%)",
    "mean": "Mean ({unit})",
    "total_mapped": "As mapped ({amount})",
    "total_expanded": "Expanded ({amount})",
}
_MAX_GROUPS = 200


def write_totals_report(
    path: str,
    target: Quantity,
    place: str,
    group_field: str,
    overview: pd.DataFrame,
    stands: pd.DataFrame,
    design: str,
) -> None:
    amount, whole = target.unit_label.partition("/")[0], overview.iloc[-1]
    subtitle = f"Over {place}, {len(stands):,} polygons" if len(stands) > 1 else f"Over {place}"
    report = Report(f"Totals of {target.name}", subtitle)
    report.headlines(
        [
            ("Total, expanded over gaps", figure_text(whole.total_expanded), amount),
            ("Mean", figure_text(whole["mean"]), target.unit_label),
            ("Forest", figure_text(whole.forest_ha), "ha"),
            (Status.UNOBSERVED.label, f"{whole.unobserved_pct:.1f}", "%"),
        ]
    )
    report.paragraph(
        "“As mapped” adds up the cells that have a value. “Expanded” fills each stand's gaps with its own mean, and "
        "a stand without any value with its group's."
    )
    headings = [text.format(unit=target.unit_label, amount=amount) for text in _HEADINGS.values()]
    shown = pd.concat([overview.iloc[:-1].head(_MAX_GROUPS), overview.tail(1)])
    report.table([group_field, *headings], shown[["group", *_HEADINGS]].itertuples(index=False))
    if len(shown) < len(overview):
        report.paragraph(f"These are the first {_MAX_GROUPS} groups; the summary table has all.")
    report.heading("Sampling error")
    if "estimate" in overview:
        report.paragraph(
            f"The model-assisted estimate corrects the map by its held-out residuals. It holds only if the plots were "
            f"chosen as stated: {DESIGNS[design].lower()}."
        )
        report.table(
            [f"Estimate ({amount})", "Standard error", "95% from", "to"],
            [whole[["estimate", "standard_error", "lower", "upper"]].tolist()],
        )
    else:
        report.paragraph(
            "There is no confidence interval, since no sampling design was stated. Set DESIGN and PLOTS."
        )
    if "difference" in stands:
        _add_survey(report, stands.dropna(subset="difference"), amount)
    report.write(path)


def _add_survey(report: Report, stands: pd.DataFrame, amount: str) -> None:
    report.heading(f"Against the survey ({amount})")
    parts = {"All surveyed": stands}
    if "in_training" in stands:
        parts |= {"Used in training": stands[stands.in_training], "Not used": stands[~stands.in_training]}
    else:
        report.paragraph("Stands that the model was trained on agree too well. Give PLOTS to set them apart.")
    rows = []
    for label, part in parts.items():
        if len(part):
            surveyed, mapped = part.surveyed_total.to_numpy(), part.total_expanded.to_numpy()
            gap = 100 * (mapped.sum() / (surveyed.sum() or np.nan) - 1)
            rows.append(
                [label, len(part), surveyed.sum(), mapped.sum(), gap, score(surveyed, mapped)["rmse"]]
            )
    report.table(["Stands", "Count", "Surveyed", "Mapped", "Difference (%)", "RMSE per stand"], rows)
    if len(stands):
        chart = charts.observed_against_predicted(
            stands.surveyed_total.to_numpy(), stands.total_expanded.to_numpy(), amount
        )
        report.figures((chart, "Surveyed against mapped totals."))
