"""The `.fsmodel` file: a zip of `model.json` and plain arrays. See docs/model-format.md."""

from __future__ import annotations

import io
import json
import math
import tokenize
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ...common.errors import InputError
from ...common.packages import plugin_version
from ..geo import osr
from ..inventory.plots import MAX_PLOTS
from ..inventory.quantity import Quantity
from ..kriging.space import Space
from ..kriging.surface import Surface
from ..kriging.variogram import FAMILIES, Variogram
from ..learners.kernels.network import Network
from ..learners.kernels.radial import Neighbours, Radial
from ..learners.kernels.recurrent import Recurrent
from ..learners.kernels.trees import Trees
from ..learners.learner import require, require_array
from ..predictors.storage import recipes_from
from ..runtime import staging
from .applicability import Applicability
from .encoding import MAX_CLASSES, feature_counts
from .intervals import Intervals
from .model import KrigedResiduals, Member, Model

FORMAT = 1
MAX_BYTES = 2 << 30
_LEARNERS: dict[str, Any] = {kind.kind: kind for kind in (Trees, Radial, Neighbours, Network, Recurrent)}
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    KeyError,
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
    description = {
        "format": FORMAT,
        "written_by": f"Forest Stock {plugin_version()}",
        "target": asdict(model.quantity),
        **asdict(model.recipes),
        "classes": model.classes,
        "method": model.method,
        "members": [
            {"method": member.method, "weight": member.weight, "kind": member.learner.kind}
            for member in model.members
        ],
        "never_negative": model.never_negative,
        "kriging": None,
        "validation": model.validation,
    }
    folders = {f"member{number}": member.learner.arrays() for number, member in enumerate(model.members)}
    optional = {"intervals": model.intervals, "applicability": model.applicability}
    folders.update({name: part.arrays() for name, part in optional.items() if part})
    if kriged := model.kriged:
        description["kriging"] = {
            "space": asdict(kriged.space),
            "variogram": asdict(kriged.surface.variogram),
        }
        folders["residuals"] = {"places": kriged.surface.places, "values": kriged.surface.values}
        folders["kriged_intervals"] = kriged.intervals.arrays()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("model.json", "w") as entry:
            entry.write(json.dumps(description, indent=1, ensure_ascii=False).encode())
        for folder, arrays in folders.items():
            for name, array in arrays.items():
                with archive.open(f"{folder}/{name}.npy", "w") as entry:
                    np.save(entry, array, allow_pickle=False)
    return packed.getvalue()


def load_model(path: str) -> Model:
    if not Path(path).is_file():
        raise InputError(f"The model file “{path}” does not exist.")
    staging.protect(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"“{path}” unpacks to more than the limit of 2 GB for a model.")
            description = json.loads(archive.read("model.json"))
            if description["format"] > FORMAT:
                raise InputError(
                    f"“{path}” has format {description['format']}, from a newer Forest Stock; this one reads "
                    f"up to {FORMAT}. Update the plugin."
                )
            return _assemble(description, archive)
    except _DAMAGE as error:
        raise InputError(
            f"“{path}” is damaged or is not a Forest Stock model ({error}). Copy it again, or train anew."
        ) from error


def _assemble(description: dict[str, Any], archive: zipfile.ZipFile) -> Model:
    target = Quantity(**description["target"])
    recipes = recipes_from({**description, "format": 1})
    classes = description["classes"]
    require(
        set(classes) == {item.name for item in recipes.predictors if item.is_classes}, "classes are missing"
    )
    for labels in classes.values():
        require(
            0 < len(labels) <= MAX_CLASSES and all(isinstance(label, str) for label in labels), "bad classes"
        )
    features = sum(feature_counts(recipes.predictors, classes))

    def part(kind: Any, folder: str) -> Any:
        made = kind(**_arrays(archive, folder))
        made.check(features)
        return made

    require(0 < len(description["members"]) <= 20, "it has no learner, or too many")
    members = [
        Member(
            str(entry["method"]), float(entry["weight"]), part(_LEARNERS[entry["kind"]], f"member{number}")
        )
        for number, entry in enumerate(description["members"])
    ]
    model = Model(
        target, recipes, classes, str(description["method"]), members, bool(description["never_negative"])
    )
    model.validation = dict(description["validation"])
    folders = {name.partition("/")[0] for name in archive.namelist()}
    model.intervals = part(Intervals, "intervals") if "intervals" in folders else None
    model.applicability = part(Applicability, "applicability") if "applicability" in folders else None
    if kriging := description["kriging"]:
        space = Space(**kriging["space"])
        osr.SpatialReference().ImportFromWkt(
            space.crs
        )  # other spellings of a CRS can name files or addresses
        surface = _surface(Variogram(**kriging["variogram"]), **_arrays(archive, "residuals"))
        model.kriged = KrigedResiduals(space, surface, part(Intervals, "kriged_intervals"))
    return model


def _arrays(archive: zipfile.ZipFile, folder: str) -> dict[str, np.ndarray]:
    return {
        Path(name).stem: np.lib.format.read_array(archive.open(name), allow_pickle=False)
        for name in archive.namelist()
        if name.startswith(f"{folder}/")
    }


def _surface(variogram: Variogram, places: np.ndarray, values: np.ndarray) -> Surface:
    require_array(places, np.float64, None, 3)
    require_array(values, np.float64, len(places))
    require(0 < len(values) <= MAX_PLOTS, "there are no residuals, or too many")
    sizes = variogram.nugget, variogram.partial_sill, variogram.range
    is_sound = variogram.family in FAMILIES and min(sizes) >= 0 and math.isfinite(sum(sizes))
    require(is_sound and variogram.range > 0, "the variogram is impossible")
    return Surface(places, values, variogram)
