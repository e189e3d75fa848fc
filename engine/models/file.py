"""The `.fsmodel` file: a zip of `model.json` and plain arrays. See docs/model-format.md."""

from __future__ import annotations

import json
import zipfile
import zlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ...common.choices import UNITS
from ...common.errors import InputError
from ...common.packages import plugin_version
from .. import staging
from ..field.target import Target
from ..predictors.storage import recipes_from
from .encoding import MOST_CLASSES, feature_counts
from .learner import require
from .model import Model
from .trees import Trees

FORMAT = 1
MOST_BYTES = 2 << 30
_LEARNERS: dict[str, Any] = {kind.kind: kind for kind in [Trees]}
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    KeyError,
    TypeError,
    AttributeError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
)


def save_model(model: Model, path: str) -> None:
    description = {
        "format": FORMAT,
        "written_by": f"Forest Stock {plugin_version()}",
        "target": asdict(model.target),
        **asdict(model.recipes),
        "classes": model.classes,
        "method": model.method,
        "learner": model.learner.kind,
        "validation": model.validation,
    }
    with zipfile.ZipFile(staging.stage(path), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open("model.json", "w") as member:
            member.write(json.dumps(description, indent=1, ensure_ascii=False).encode())
        for name, array in model.learner.arrays().items():
            with archive.open(f"learner/{name}.npy", "w") as member:
                np.save(member, array, allow_pickle=False)


def load_model(path: str) -> Model:
    if not Path(path).is_file():
        raise InputError(f"The model file “{path}” does not exist.")
    staging.protect(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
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
    target = Target(**description["target"])
    require(isinstance(target.name, str) and target.unit in UNITS, "the target is malformed")
    recipes = recipes_from(description)
    classes = description["classes"]
    require(
        set(classes) == {item.name for item in recipes.predictors if item.is_classes}, "classes are missing"
    )
    for labels in classes.values():
        require(
            0 < len(labels) <= MOST_CLASSES and all(isinstance(label, str) for label in labels), "bad classes"
        )
    arrays = {
        Path(name).stem: np.lib.format.read_array(archive.open(name), allow_pickle=False)
        for name in archive.namelist()
        if name.startswith("learner/")
    }
    learner = _LEARNERS[description["learner"]](**arrays)
    learner.check(sum(feature_counts(recipes.predictors, classes)))
    return Model(
        target, recipes, classes, str(description["method"]), learner, dict(description["validation"])
    )
