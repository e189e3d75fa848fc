"""Messages between QGIS and the worker: one line of JSON each."""

from __future__ import annotations

import json
from dataclasses import is_dataclass
from typing import Any, TypedDict

from . import cloud_inputs, date_inputs, fetch_inputs, field_inputs, inputs, plan_inputs, style

_TYPE_KEY = "$type"
_TYPES: dict[str, Any] = {
    name: kind
    for module in (inputs, cloud_inputs, date_inputs, fetch_inputs, field_inputs, plan_inputs, style)
    for name, kind in vars(module).items()
    if is_dataclass(kind)
}


class Operation(TypedDict):
    """A coordinate operation, as QGIS answers the worker."""

    name: str
    source: str  # the CRSs' names, for messages
    target: str
    pipeline: str  # PROJ's, with x before y
    is_reversed: bool  # it is to be run backwards
    allows_fallback: bool  # another may serve beyond the edge of its grid


def encode(message: dict[str, Any]) -> bytes:
    return json.dumps(message, default=_to_fields).encode() + b"\n"


def decode(line: bytes) -> dict[str, Any]:
    return json.loads(line, object_hook=_from_fields)


def _to_fields(value: Any) -> dict[str, Any]:
    return {_TYPE_KEY: type(value).__name__, **vars(value)}


def _from_fields(fields: dict[str, Any]) -> Any:
    """Only the dataclasses of those modules can be made."""
    if _TYPE_KEY not in fields:
        return fields
    kind = _TYPES[fields.pop(_TYPE_KEY)]
    return kind(**fields)
