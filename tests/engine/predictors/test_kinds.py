"""A new kind of predictor is one file and one line."""

import sys

import numpy as np
from support.files import first_band, read_bands

from foreststock.common.inputs import (
    Candidates,
    Deliverables,
    MapOptions,
    PlotsInput,
    RasterInput,
    Sources,
    TableInput,
    TargetInput,
    Training,
)
from foreststock.engine.jobs.mapstock import mapstock
from foreststock.engine.jobs.predict import predict
from foreststock.engine.modelling.file import load_model
from foreststock.engine.predictors import kinds

FILE = """
from ..derived import can_derive, open_derived
from ..recipe import Predictor
from . import Kind, Step
from .band import named_bands


def offer(catalogue, settings):
    return [Predictor.of(named_bands(catalogue.image, ["swir1"]), "swir1_squared", "powers", "power", exponent=2)]


def step(predictors):
    return Step(lambda plane: [plane ** predictors[0].recipe["exponent"]])


KIND = Kind(offer, lambda predictor: predictor.recipe["exponent"] in (2, 3), can_derive, open_derived, "IMAGE", step)
"""


def test_a_kind_from_one_file_is_offered_trained_on_stored_and_mapped(forest, tmp_path, monkeypatch):
    (tmp_path / "power.py").write_text(FILE)
    monkeypatch.setattr(kinds, "__path__", [*kinds.__path__, str(tmp_path)])
    model, first, second = (str(tmp_path / name) for name in ("m.fsmodel", "first.tif", "second.tif"))
    sources = Sources(RasterInput(forest["image"]))
    kinds.KINDS.append("power")
    try:
        mapstock(
            PlotsInput(TableInput(forest["plots"])),
            sources,
            Candidates("bands"),
            Training(TargetInput("volume_m3_ha"), method="linear", kriging="no"),
            MapOptions(),
            Deliverables(model),
            first,
            ["swir1_squared"],
        )
        predict(model, sources, MapOptions(), second)
        assert [item.kind for item in load_model(model).recipes.predictors] == ["power"]
    finally:
        kinds.KINDS.remove("power")
        sys.modules.pop(f"{kinds.__name__}.power", None)
    volume, swir = first_band(second), read_bands(forest["image"])["swir1"]
    np.testing.assert_array_equal(volume, first_band(first))
    assert np.corrcoef(volume[volume > 0], swir[volume > 0] ** 2)[0, 1] ** 2 > 0.999999
