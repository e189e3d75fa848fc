"""The model file. That released models predict the same is in tests/plugin/released."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from support.samples import fitted, settings_for, small_table

from foreststock.common import ROOT
from foreststock.common.errors import InputError
from foreststock.engine.inventory.quantity import CHANGE
from foreststock.engine.modelling.contents import model_contents, model_id
from foreststock.engine.modelling.file import load_model, model_bytes

FORMAT_1 = ROOT / "tests/plugin/released/0.1.0/models"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return fitted(small_table(tmp_path_factory.mktemp("plots")), settings_for("linear")).model


def reloaded(packed, folder, edit=lambda description: None, replaced=None):
    """With its description edited in place, and some arrays replaced."""
    with zipfile.ZipFile(io.BytesIO(packed)) as source, zipfile.ZipFile(folder / "m.fsmodel", "w") as target:
        edit(description := json.loads(source.read("model.json")))
        target.writestr("model.json", json.dumps(description))
        for name in set(source.namelist()) - {"model.json"}:
            with target.open(name, "w") as entry:
                np.save(entry, (replaced or {}).get(name, np.load(source.open(name))))
    return load_model(str(folder / "m.fsmodel"))


def test_the_whole_quantity_is_kept(model, tmp_path):
    assert model_id(reloaded(model_bytes(model), tmp_path)) == model.first.quantity.model
    quantity = replace(model.first.quantity, kind=CHANGE, date="2020-06-01/2024-07-01", per_stand=True)
    assert (
        reloaded(
            model_bytes(replace(model, attributes=[replace(model.first, quantity=quantity)])), tmp_path
        ).first.quantity
        == quantity
    )


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda data: data["attributes"].append(data["attributes"][0]), "damaged"),
        (lambda data: data["relations"]["sums"].append({"whole": 0, "parts": [1]}), "has no attribute"),
        (lambda data: data["attributes"].clear(), "damaged"),
        (lambda data: data.update(format=0), "damaged"),
        (lambda data: data["attributes"][0]["members"][0].update(method="cases"), "no learner “cases”"),
        (lambda data: data["attributes"][0]["members"][0].update(kind="trees"), "wrong kind"),
    ],
)
def test_what_cannot_be_applied_is_refused(model, tmp_path, edit, message):
    with pytest.raises(InputError, match=message):
        reloaded(model_bytes(model), tmp_path, edit)


@pytest.mark.parametrize("path", sorted(FORMAT_1.glob("*.fsmodel")), ids=lambda path: path.stem)
def test_format_1_opens_without_an_id_and_survives_format_2(path, tmp_path):
    migrated = load_model(str(path))
    assert migrated.first.quantity.model == ""
    np.testing.assert_equal(
        model_contents(reloaded(model_bytes(migrated), tmp_path)), model_contents(migrated)
    )


def test_a_format_1_quantity_gets_its_kind_from_its_name(tmp_path):
    def edit(description):
        description["target"].update(name="growth", unit="other")

    assert reloaded((FORMAT_1 / "linear.fsmodel").read_bytes(), tmp_path, edit).first.quantity.kind == CHANGE


@pytest.mark.parametrize("name", ["auto", "cnn_lstm_attention"])
def test_a_format_1_model_with_any_array_of_the_wrong_shape_is_refused(name, tmp_path):
    packed = (FORMAT_1 / f"{name}.fsmodel").read_bytes()
    for entry in set(zipfile.ZipFile(io.BytesIO(packed)).namelist()) - {"model.json"}:
        with pytest.raises(InputError, match="damaged"):
            reloaded(packed, tmp_path, replaced={entry: np.zeros((4, 3, 2))})
