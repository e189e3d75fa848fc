"""Which trees are dead, by the field that the user names or by any that plainly says so.

The lists of words are our own. They are written as `words_of` gives text: in lower case, without accents.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...common.errors import InputError, listing
from ...common.field_inputs import TreeList
from ..runtime import feedback
from ..tables.table import Table
from .field_names import mentions, words_of
from .labels import Labels, label_key

_LIVE, _DEAD, _UNKNOWN = "live", "dead", "unknown"

_LIVE_WORDS = (
    "a?live|living|leben(?:d|de|dig)|lebt|vivante?s?|vif|viv[oa]s?|levend|levande|levende|elava|zyw[ey]|ziv[yea]"
    "|活立木|存活|活|жив(?:ое|ои)"
)
_DEAD_WORDS = (
    "dead|died|deadwood|snags?|mortality|tote?r?|totholz|abgestorben|durr(?:stander)?|morte?s?|mort[oa]s?|sec|chandelle"
    "|muert[oa]s?|sec[oa]|dood|dod|død|kuollut|kelo|martw[ey]|mrtv[yea]|souse|枯立木|枯倒木|枯死木?|死亡|死|сухостои"
)
# A tree that no longer stands is no more part of the live stock than a dead one.
_GONE_WORDS = (
    "cut|felled|harvested|removed|logged|stump|gone|fallen|downed|wind ?thrown?|gefallt|entnommen|coupe|abattu|souche"
    "|chablis|cortad[oa]|tocon|caid[oa]|采伐木?|倒木"
)
_SOUND_WORDS = (
    "ok|healthy|normal|good|fair|poor|excellent|vigorous|sound|weak|sick|diseased|damaged|declining|dying|stressed"
    "|leaning|forked|suppressed|ingrowth|recruit|new|gesund|vital|gut|saine?|deperissante?|san[oa]|buen[oa]|健康|正常"
)
_DEAD_PART = re.compile(
    r"\b(?:dead (?:top|crown|leader|branch|limb)(?:e?s)?|(?:top|crown|leader|branch|limb)(?:e?s)? dead|cime (?:morte|seche)"
    r"|(?:half|part(?:ly|ially)?|nearly|almost|not|non|nicht) (?:dead|mort|tot))\b"
)
_LIFE_PHRASE = re.compile(f"(?:standing )?(?:{_LIVE_WORDS}|{_DEAD_WORDS})(?: standing| tree)?")
_YES, _NO = "1|true|t|yes|y|x|j|ja|oui|si|sim|是", "0|false|f|no|n|nein|non|nao|否"
# One-letter codes count only as a set, since A to D could be grades. ForestGEO has A, D, G (gone), M and P.
_LETTERS = [("l", "d", ""), ("a", "dg", "mp"), ("v", "m", ""), ("l", "t", "")]  # live, dead, unknown
# STATUSCD of the US Forest Inventory and Analysis database: not in the sample, live, dead, removed.
_FIA_CODES = {"0": _DEAD, "1": _LIVE, "2": _DEAD, "3": _DEAD}
_MAX_CODE_LENGTH = 3
_MAX_CODES = 30  # a field with more numbers than this is a measurement
_MAX_REMARKS = 20_000  # a field with more different texts holds ids
_BLANK = "blank"  # how messages and DEAD_VALUES name an empty cell

_STATUS_NAME = (
    "(?:tree|stem|plant|life|df|baum)?(?:status|condition|zustand)(?:cd|code)?|cond|vitalit[a-z]+|vigou?r"
    "|health|fate|survival|mortalit[ye]|etat|statut|estatus|condicion|condicao|situacao|tila|tilstand|(?:立木|生长)?状态"
    "|检尺类型|состояние"
)
_STATE_NAME = "state|estado|stato|stan"  # or a state of the union, which is the same for a whole plot
_FILLER = re.compile(
    r"\b(?:tree|stem|plant|baum|arbre|arbol|arvore|is|or|of|de|del|du|da|l|code?|cd|class|klasse|flag|standing|current"
    r"|life|vital|sanitaire|(?:fito)?sanitario|yn|[0-9]+)\b"
)
_OF_ANOTHER_VISIT = "prev[a-z]*|prior|old|next|[0-9]{4}|(?:status|dead|a?live) [0-9]+"
_REMEDY = "To count every tree, switch on COUNT_DEAD."


@dataclass(eq=False)
class _Status:
    field: str
    labels: Labels
    meanings: np.ndarray  # of each label

    def rows(self, meaning: str) -> np.ndarray:
        return (self.meanings == meaning)[self.labels.codes]

    def values(self, rows: np.ndarray) -> str:
        """With how many of these rows have each."""
        counts = np.bincount(self.labels.codes[rows], minlength=len(self.labels.names))
        return listing(
            f"{name or _BLANK} ({count:,})" for name, count in zip(self.labels.names, counts) if count
        )


def dead_trees(table: Table, settings: TreeList, plots: np.ndarray, is_measured: np.ndarray) -> np.ndarray:
    if settings.count_dead:
        if settings.dead_values:
            raise InputError(
                "COUNT_DEAD counts every tree, and DEAD_VALUES leaves some out. Keep one of them."
            )
        return np.zeros(len(table), bool)
    named = settings.status_field
    found = [_read(table, table.find(named))] if named else _find(table, settings, plots)
    if settings.dead_values:
        return _as_the_user_says(found, settings.dead_values)
    plain = [one for one in found if _is_plain(one, is_measured, settings)]
    if not any(map(_tells_life, plain)):
        for one in found:
            if one not in plain and len(np.unique(one.labels.codes[is_measured])) > 1:
                raise InputError(
                    f"“{table.name}”: “{one.field}” may mark dead trees, but its values do not say which: "
                    f"{one.values(np.ones(len(table), bool))}. Set STATUS_FIELD to it, and name in DEAD_VALUES those "
                    f"that mean dead. {_REMEDY}"
                )
    is_dead = np.zeros(len(table), bool)
    for one in found:
        if one not in plain:
            feedback.info(
                f"“{one.field}” is not used to tell dead trees. If it should be, set STATUS_FIELD and DEAD_VALUES."
            )
        elif (is_new := one.rows(_DEAD) & ~is_dead).any():
            is_dead |= is_new
            feedback.warn(
                f"By “{one.field}”, these trees are left out as dead or gone: {one.values(is_new)}. The others are: "
                f"{one.values(~is_dead)}. To choose, set STATUS_FIELD and DEAD_VALUES. {_REMEDY}"
            )
    return is_dead


def _as_the_user_says(found: list[_Status], dead_values: list[str]) -> np.ndarray:
    if len(found) != 1:
        raise InputError("DEAD_VALUES needs STATUS_FIELD: the field that says which trees are dead.")
    status = found[0]
    is_dead = status.labels.among(["" if value.casefold() == _BLANK else value for value in dead_values])
    if is_dead.any():
        feedback.info(f"By “{status.field}”, these trees are left out as dead: {status.values(is_dead)}.")
    else:
        feedback.warn(
            f"No tree is marked as dead. Name in DEAD_VALUES those values of “{status.field}” that mean dead: "
            f"{listing(status.labels.names)}."
        )
    if (is_missed := status.rows(_DEAD) & ~is_dead).any():
        feedback.warn(f"These trees count, since DEAD_VALUES does not name them: {status.values(is_missed)}.")
    return is_dead


def _find(table: Table, settings: TreeList, plots: np.ndarray) -> list[_Status]:
    """Fields that are named like a status, and other text that has a word for live or dead as a value."""
    found = []
    for name in table.every_field(but=[settings.plot_field, settings.dbh_field, settings.height_field]):
        if _is_named_so(table, name, plots):
            status = _read(table, name)
            # As a field's name, tot or sec is far more often a total or a section.
            if _core(name) not in ("tot", "sec") or _UNKNOWN not in status.meanings:
                found.append(status)
        elif table.has_words(name) and (status_in_text := _read_unnamed(table, name)):
            found.append(status_in_text)
    return found


def _is_named_so(table: Table, name: str, plots: np.ndarray) -> bool:
    core = _core(name)
    if re.fullmatch(_STATE_NAME, core):
        return bool((pd.Series(table.labels(name)).groupby(plots).nunique() > 1).any())
    if not re.fullmatch(f"(?:(?:{_STATUS_NAME}|{_LIVE_WORDS}|{_DEAD_WORDS}) ?)+", core):
        return False
    return table.has_words(name) or len(table.factorize(name)[1]) <= _MAX_CODES


def _core(name: str) -> str:
    return " ".join(_FILLER.sub("", words_of(name)).split())


def _read(table: Table, name: str) -> _Status:
    labels = Labels.of(table.labels(name))
    texts = [words_of(label.removesuffix(".0")) for label in labels.names]
    codes = _codes(name, set(texts) - {""})
    meanings = [
        codes.get(text) or (_meaning(text) if label else _LIVE) for label, text in zip(labels.names, texts)
    ]
    return _Status(name, labels, np.array(meanings, object))


def _read_unnamed(table: Table, name: str) -> _Status | None:
    """For a field whose name says nothing. Among remarks, "next to dead oak" must not count."""
    distinct = {str(value).strip().casefold() for value in table.factorize(name)[1]} - {""}
    is_lettered = distinct in ({"l", "d"}, {"a", "d"})
    said = set(map(_first_phrase, distinct)) if len(distinct) <= _MAX_REMARKS else set()
    if _LIVE in said:
        return _read(table, name)
    if not (is_lettered or _DEAD in said):
        return None
    labels = Labels.of(table.labels(name))
    meanings = [_UNKNOWN if is_lettered else _first_phrase(label) or _LIVE for label in labels.names]
    return _Status(name, labels, np.array(meanings, object))


def _first_phrase(label: str) -> str:
    """Live or dead, if the text says just that before its first comma; or else nothing."""
    words = words_of(re.split("[,;(]", label)[0])
    # Short words such as Sec or TOT are also abbreviations, of species for one.
    is_short = len(words) <= _MAX_CODE_LENGTH and words.isascii()
    return _meaning(words) if not is_short and _LIFE_PHRASE.fullmatch(words) else ""


def _codes(name: str, texts: set[str]) -> dict[str, str]:
    """What a field's digits and letters mean, if its name or their set leaves no doubt."""
    if words_of(name).replace(" ", "") == "statuscd" and texts <= set(_FIA_CODES):
        return _FIA_CODES
    core = _core(name)
    says_dead, says_live = mentions(core, _DEAD_WORDS), mentions(core, f"{_LIVE_WORDS}|survival")
    if says_dead != says_live and all(re.fullmatch(f"{_YES}|{_NO}", text) for text in texts):
        codes = {text: _DEAD if bool(re.fullmatch(_YES, text)) == says_dead else _LIVE for text in texts}
        # Where only the live trees are ticked, a blank may be a dead one.
        return codes if says_dead or _DEAD in codes.values() else {**codes, "": _UNKNOWN}
    for live, dead, unknown in _LETTERS:
        if live in texts and texts <= {live, *dead, *unknown}:
            return {live: _LIVE, **dict.fromkeys(dead, _DEAD)}
    return {}


def _meaning(text: str) -> str:
    whole = _DEAD_PART.sub("", text)
    is_live, is_dead = mentions(whole, _LIVE_WORDS), mentions(whole, _DEAD_WORDS)
    if is_dead or (
        not is_live and mentions(whole, _GONE_WORDS) and not mentions(whole, _SOUND_WORDS + "|top|branch")
    ):
        return _UNKNOWN if is_live else _DEAD
    if mentions(whole, "not|non|no|nicht"):
        return _UNKNOWN
    return _LIVE if is_live or whole != text or mentions(whole, _SOUND_WORDS) else _UNKNOWN


def _is_plain(status: _Status, is_measured: np.ndarray, settings: TreeList) -> bool:
    """Whether it can be applied without asking. Once a field names its dead, its other words are for live trees."""
    if not settings.status_field and mentions(words_of(status.field), _OF_ANOTHER_VISIT):
        return _DEAD not in status.meanings and _UNKNOWN not in status.meanings
    unknown = [
        status.labels.names[code]
        for code in np.unique(status.labels.codes[status.rows(_UNKNOWN) & is_measured])
    ]
    has_codes = any(len(label_key(label)) <= _MAX_CODE_LENGTH and label.isascii() for label in unknown)
    return not unknown or (_DEAD in status.meanings and not has_codes)


def _tells_life(status: _Status) -> bool:
    """Then a field of classes of vigour beside it needs no answer."""
    texts = [words_of(text) for text in [status.field, *status.labels.names]]
    is_about_life = any(mentions(text, f"{_LIVE_WORDS}|{_DEAD_WORDS}|statuscd") for text in texts)
    return _DEAD in status.meanings or is_about_life
