"""The units of a tree list's fields: as the user set them, or else as their names say."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from ...common.errors import InputError
from ...common.field_inputs import PlotLayout, TreeList
from ...common.units import TABLE
from ..runtime import feedback
from ..tables.table import Table
from .field_names import named_unit, names_girth

GIRTH = "girth_"
_US_UNITS = ("inches", "feet", "acre", "ft2")
# The US Forest Inventory and Analysis database has these sizes in inches, feet and percent, and names no unit.
_FIA_FIELDS, _FIA_SIZES = {"PLT_CN", "SPCD", "STATUSCD", "TPA_UNADJ"}, {"DIA", "HT", "ACTUALHT", "SLOPE"}


class _Size(NamedTuple):
    parameter: str
    field: str
    chosen: str
    usual: str

    @property
    def named(self) -> str:
        return named_unit(self.field, TABLE[self.usual].measures)


def with_units(table: Table, trees: TreeList, layout: PlotLayout) -> tuple[TreeList, PlotLayout]:
    """The settings, with no unit left at auto."""
    sizes = [
        _Size("DBH_UNIT", trees.dbh_field, trees.dbh_unit.removeprefix(GIRTH), "cm"),
        _Size("HEIGHT_UNIT", trees.height_field, trees.height_unit, "m"),
        _Size("EXPANSION_UNIT", layout.expansion_field, layout.expansion_unit, "ha"),
        _Size("SLOPE_UNIT", layout.slope_field, layout.slope_unit, "degrees"),
    ]
    others = [_Size("", layout.plot_area_field, "auto", "m2"), _Size("", layout.radius_field, "auto", "m")]
    us_field = next(
        (size.field for size in [*sizes, *others] if size.chosen == "auto" and size.named in _US_UNITS), ""
    )
    is_fia = bool(_FIA_FIELDS & {name.upper() for name in table.fields})
    for size in sizes:
        if size.field and size.chosen == "auto" and not size.named:
            if is_fia and size.field.upper() in _FIA_SIZES:
                raise _unknown(size, "FIA's tables are in inches, feet and percent")
            if us_field and size.usual != "degrees":
                raise _unknown(size, f"“{us_field}” is in a US unit")
    dbh, height, expansion, slope = (_unit(size, trees.check_sizes) for size in sizes)
    prism = _prism_unit(layout, dbh)
    if _is_girth(trees):
        dbh = GIRTH + dbh
    return (
        replace(trees, dbh_unit=dbh, height_unit=height),
        replace(layout, expansion_unit=expansion, slope_unit=slope, basal_area_factor_unit=prism),
    )


def _prism_unit(layout: PlotLayout, dbh_unit: str) -> str:
    if layout.basal_area_factor_unit != "auto":
        return layout.basal_area_factor_unit
    named = named_unit(layout.basal_area_factor_field, "area")
    return "ft2_acre" if (named or dbh_unit) in _US_UNITS else "m2_ha"


def _unknown(size: _Size, reason: str) -> InputError:
    return InputError(f"The name “{size.field}” does not tell its unit, and {reason}. Set {size.parameter}.")


def _unit(size: _Size, is_checked: bool) -> str:
    if size.chosen != "auto":
        if size.named not in ("", size.chosen) and is_checked:
            raise _conflict(size.field, TABLE[size.named].label, size.parameter, TABLE[size.chosen].label)
        return size.chosen
    if size.named not in ("", size.usual):
        feedback.info(f"The unit of “{size.field}” is taken from its name: {TABLE[size.named].label}.")
    return size.named or size.usual


def _is_girth(trees: TreeList) -> bool:
    is_named = names_girth(trees.dbh_field)
    if trees.dbh_unit == "auto":
        if is_named:
            feedback.info(f"“{trees.dbh_field}” is taken to be a girth, going by its name.")
        return is_named
    if is_named and not trees.dbh_unit.startswith(GIRTH) and trees.check_sizes:
        raise _conflict(trees.dbh_field, "girth", "DBH_UNIT", "diameter")
    return trees.dbh_unit.startswith(GIRTH)


def _conflict(field: str, named: str, parameter: str, chosen: str) -> InputError:
    return InputError(
        f"The name “{field}” says {named}, but {parameter} says {chosen}. Set {parameter} to auto, to go by the name. "
        "If the name is wrong, rename the field or switch off CHECK_SIZES."
    )
