"""The `.fsmodel` file: a zip of `model.json` and plain arrays. See docs/model-format.md."""

from __future__ import annotations

import io
import json
import tokenize
import zipfile
import zlib
from pathlib import Path

import numpy as np

from ...common.errors import InputError
from ...common.packages import plugin_version
from ..learners.arrays import require
from ..runtime import staging
from .contents import model_contents, model_from
from .migration import from_format_1
from .model import Model

FORMAT = 2
MAX_BYTES = 2 << 30
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    RuntimeError,
    OverflowError,
    MemoryError,  # an array's header may claim any size
    SyntaxError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


def save_model(model: Model, path: str) -> None:
    staging.stage(path).write_bytes(model_bytes(model))


def model_bytes(model: Model) -> bytes:
    description, arrays = model_contents(model)
    description = {"format": FORMAT, "written_by": f"Forest Stock {plugin_version()}", **description}
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("model.json", "w") as entry:
            entry.write(json.dumps(description, ensure_ascii=False).encode())
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as entry:
                np.save(entry, array, allow_pickle=False)
    return packed.getvalue()


def load_model(path: str) -> Model:
    if not Path(path).is_file():
        raise InputError(f"The model file “{path}” does not exist.")
    staging.protect(path)
    try:
        with zipfile.ZipFile(path) as archive:
            return _read_model(archive, path)
    except _DAMAGE as error:
        raise InputError(
            f"“{path}” is damaged or is not a Forest Stock model ({error}). Copy it again, or train anew."
        ) from error


def _read_model(archive: zipfile.ZipFile, path: str) -> Model:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
        raise InputError(f"“{path}” unpacks to more than the limit of 2 GB for a model.")
    description = json.loads(archive.read("model.json"))
    if description["format"] > FORMAT:
        raise InputError(
            f"“{path}” has format {description['format']}, from a newer Forest Stock; this one reads "
            f"up to {FORMAT}. Update the plugin."
        )
    arrays = {
        name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
        for name in archive.namelist()
        if name.endswith(".npy")
    }
    if description["format"] == 1:
        description, arrays = from_format_1(description, arrays)
    require(description["format"] == FORMAT, "its format is unknown")
    return model_from(description, arrays)
