"""The report on stand totals."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ...common.choices import DESIGNS
from ...common.status import Status
from ..estimation.figures import Figures
from ..inventory.quantity import Quantity
from ..modelling.scores import score
from . import charts
from .document import Report, figure_text

_MAX_GROUPS = 200


def write_totals_report(
    path: str, target: Quantity, place: str, group_field: str, figures: Figures, design: str, notes: list[str]
) -> None:
    """`notes` say how the sampling error came about, or why there is none."""
    stands, overview = figures.stands, figures.overview
    amount, whole = target.total_label, overview.iloc[-1]
    subtitle = f"Over {place}, {len(stands):,} polygons" if len(stands) > 1 else f"Over {place}"
    report = Report(f"{'Totals' if amount else 'Means'} of {target.name}", subtitle)
    headlines = [
        ("Mean", figure_text(whole["mean"]), target.unit_label),
        ("Forest", figure_text(whole.forest_ha), "ha"),
        (Status.UNOBSERVED.label, f"{whole.unobserved_pct:.1f}", "%"),
    ]
    headings = {
        "forest_ha": "Forest (ha)",
        "unobserved_pct": f"{Status.UNOBSERVED.label} (%)",
        "unlike_ha": f"{Status.UNLIKE_THE_PLOTS.label} (ha)",
        "mean": f"Mean ({target.unit_label})" if target.unit_label else "Mean",
    }
    if amount:
        headlines.insert(0, ("Expanded total", figure_text(whole.total_expanded), amount))
        headings |= {"total_mapped": f"As mapped ({amount})", "total_expanded": f"Expanded ({amount})"}
    if whole.unlike_ha:
        headlines.append((Status.UNLIKE_THE_PLOTS.label, figure_text(whole.unlike_ha), "ha"))
    report.headlines(headlines)
    report.paragraph(
        "“As mapped” adds up the cells that have a value. “Expanded” fills each stand's gaps with its own mean. A "
        "stand with too little mapped is filled with its group's, and such a group with the whole forest's."
        if amount
        else "Each mean is that of the mapped cells, weighted by their areas."
    )
    shown = pd.concat([overview.iloc[:-1].head(_MAX_GROUPS), overview.tail(1)])
    report.table([group_field, *headings.values()], shown[["group", *headings]].itertuples(index=False))
    if len(shown) < len(overview):
        report.paragraph(f"These are the first {_MAX_GROUPS} groups; the summary table has all.")
    if amount:
        _add_sampling_error(report, whole, amount, design, notes)
    if "difference" in stands:
        _add_survey(report, stands, amount)
    report.write(path)


def _add_sampling_error(report: Report, whole: pd.Series, amount: str, design: str, notes: list[str]) -> None:
    report.heading("Sampling error")
    if "estimate" not in whole:
        report.paragraph(
            "There is no confidence interval, since no sampling design was stated. Set DESIGN and PLOTS."
        )
    elif not np.isnan(whole.estimate):
        report.paragraph(
            f"The model-assisted estimate corrects the map by its held-out residuals. It holds only if the plots were "
            f"chosen as stated: {DESIGNS[design].lower()}."
        )
        report.table(
            [f"Estimate ({amount})", "Standard error", "95% from", "to"],
            [whole[["estimate", "standard_error", "lower", "upper"]].tolist()],
        )
    for note in notes:
        report.paragraph(note)


def _add_survey(report: Report, stands: pd.DataFrame, amount: str) -> None:
    report.heading(f"Against the survey ({amount})")
    if left_out := (stands.surveyed_total.notna() & stands.difference.isna()).sum():
        report.paragraph(
            f"Surveyed stands that are hardly mapped, or partly unlike the plots, are not compared: {left_out:,}."
        )
    stands = stands.dropna(subset="difference")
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
