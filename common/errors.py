"""The two ways in which a job ends without being at fault."""

from __future__ import annotations

from collections.abc import Iterable


class InputError(Exception):
    """Something the user can put right. The message names the cause and the remedy."""


class Cancelled(Exception):
    """The user stopped the job."""


def listing(items: Iterable[object], limit: int = 12) -> str:
    """Items for a message, cut short if there are many."""
    texts = [str(item) for item in items]
    shown = ", ".join(texts[:limit])
    if len(texts) > limit:
        return f"{shown} and {len(texts) - limit:,} more"
    return shown or "none"
