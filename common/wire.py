"""Messages between QGIS and the worker: one line of JSON each."""

from __future__ import annotations

import json
from dataclasses import is_dataclass
from typing import Any

from . import inputs

_TYPES: dict[str, Any] = {name: kind for name, kind in vars(inputs).items() if is_dataclass(kind)}


def encode(message: dict[str, Any]) -> bytes:
    text = json.dumps(message, default=lambda value: {"$type": type(value).__name__, **vars(value)})
    return text.encode() + b"\n"


def decode(line: bytes) -> dict[str, Any]:
    return json.loads(line, object_hook=_revive)


def _revive(fields: dict[str, Any]) -> Any:
    return _TYPES[fields.pop("$type")](**fields) if "$type" in fields else fields
