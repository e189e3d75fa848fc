"""How much of the stock rests on which equation, and how much on another species' than its own."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...common.errors import listing
from ..runtime import feedback
from .amounts import Amounts
from .equations import describe_equation
from .plot_figures import Tally
from .species import Species
from .taxa import GENUS, GROUP

_OWN_FORMULA = "As your own formula has it"
_NOTABLE_SHARE = 0.05  # from here on a fallback is a warning; our own choice


@dataclass
class EquationUse:
    kind: str
    # A row for each species, equation and match, with its trees, its share of the stock, and of both what lies outside
    # the equation's range.
    table: pd.DataFrame

    @classmethod
    def of(cls, kind: str, tally: Tally, amounts: Amounts) -> EquationUse:
        rows = tally.rows[~np.isnan(amounts.values[tally.rows])]
        stock = np.nan_to_num(tally.stems[rows] * amounts.values[rows])
        shares, is_outside = stock / (stock.sum() or 1), amounts.is_outside[rows]
        trees = pd.DataFrame(
            {
                "species": tally.trees.species.codes[rows],
                "equation": amounts.equations[rows],
                "match": amounts.matches[rows],
                "trees": 1,
                "share": shares,
                "trees_outside": is_outside.astype(np.int64),
                "share_outside": shares * is_outside,
            }
        )
        table = trees.groupby(["species", "equation", "match"], observed=True).sum().reset_index()
        table = table.astype({"equation": object, "match": object})
        table["measures"] = [describe_equation(id).measures or _OWN_FORMULA for id in table["equation"]]
        return cls(kind, table.sort_values("share", ascending=False, kind="stable"))

    def by(self, column: str) -> pd.DataFrame:
        """The largest share comes first."""
        sums = self.table.groupby(column)[["trees", "share", "trees_outside", "share_outside"]].sum()
        return sums.sort_values("share", ascending=False, kind="stable")

    def share_of(self, *matches: str) -> float:
        return float(self.table["share"][self.table["match"].isin(matches)].sum())

    @property
    def is_by_density(self) -> bool:
        """Chave's equation is for all species, so there it is the wood density that falls back."""
        return bool((self.table["equation"] == "chave2014").all())

    @property
    def fallback(self) -> str:
        lacking, wider = "equation", "their group's"
        if self.is_by_density:
            lacking, wider = "wood density", "their plot's mean"
        if not (share := self.share_of(GENUS, GROUP)):
            return f"No tree took the {lacking} of its genus or group for its {self.kind}."
        return (
            f"Trees with no {lacking} for their own species have {percent(share)} of the {self.kind}: "
            f"{percent(self.share_of(GENUS))} with their genus's, and {percent(self.share_of(GROUP))} with {wider}."
        )

    def log(self, species: list[Species]) -> None:
        if self.table.empty:
            return
        equations = self.by("equation")
        for row in equations.itertuples():
            own = self.table[self.table["equation"] == row.Index]
            names = listing(dict.fromkeys(_both_names(species[code]) for code in own["species"]))
            feedback.info(
                f"{self.kind.capitalize()} of {counted(row.trees, 'tree')} ({percent(row.share)}) by “{row.Index}”. "
                f"{own['measures'].iloc[0]}. Species: {names}."
            )
        (feedback.warn if self.share_of(GENUS, GROUP) >= _NOTABLE_SHARE else feedback.info)(self.fallback)
        if len(kinds := self.by("measures")) > 1:
            parts = " ".join(f"{measures}: {percent(share)}." for measures, share in kinds["share"].items())
            feedback.warn(f"The {self.kind} adds up equations that do not measure the same. {parts}")
        if len(outside := equations.query("trees_outside > 0")):
            feedback.warn(
                f"{outside['trees_outside'].sum():,} trees lie outside the diameters that their {self.kind} equation is for "
                f"({listing(outside.index)}). They have {percent(outside['share_outside'].sum())} of the {self.kind}, "
                "are counted, and are flagged in outside_range."
            )


def percent(share: float) -> str:
    return "under 0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _both_names(species: Species) -> str:
    return (
        f"{species.name} = {species.label}" if species.label != species.name else species.name or "not given"
    )
