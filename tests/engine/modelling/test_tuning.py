import pytest
from support.samples import fitted, settings_for, small_table

from foreststock.common.inputs import Tuning
from foreststock.engine.modelling.presets import PRESETS
from foreststock.engine.modelling.tuning import warn_of_unused_settings
from foreststock.engine.runtime import feedback


def warnings_for(method, **tuning):
    with feedback.collecting_warnings() as warnings:
        warn_of_unused_settings([method], Tuning(**tuning))
    return warnings


def test_other_learners_settings_do_not_change_the_ensemble(tmp_path):
    columns = small_table(tmp_path)
    others = {"penalty": 900.0, "learning_rate": 0.9, "neurons": 2, "cost": 9.0, "normalisation": "range"}
    plain = fitted(columns, settings_for("auto", trees=5)).model
    assert "log_linear" in [member.method for member in plain.first.members]
    assert (
        fitted(columns, settings_for("auto", trees=5, **others)).model.first.quantity == plain.first.quantity
    )
    assert fitted(columns, settings_for("auto", trees=6)).model.first.quantity != plain.first.quantity


@pytest.mark.parametrize(
    ("method", "tuning", "unused"),
    [
        ("auto", {"penalty": 1.0, "trees": 9}, "PENALTY"),
        ("decision_tree", {"trees": 9, "max_depth": 2}, "TREES"),
        ("lstm", {"hidden_layers": 3, "penalty": 1.0, "neurons": 4}, "HIDDEN_LAYERS, PENALTY"),
        ("linear", {"search": "grid"}, "SEARCH"),
        ("knn", {"search": "random", "neighbours": 3}, "SEARCH"),
        ("svr", {"iterations": 3, "epsilon": 0.0}, "ITERATIONS"),
        ("svr", {"search": "random", "iterations": 3, "pigeons": 3}, "PIGEONS"),
        ("pio_svr", {"search": "grid", "iterations": 3, "pigeons": 3}, "SEARCH"),
    ],
)
def test_unused_settings_are_named(method, tuning, unused):
    (warning,) = warnings_for(method, **tuning)
    assert warning.endswith(f"ignored: {unused}.")


def test_defaults_and_presets_give_no_warning():
    assert warnings_for("auto") == warnings_for("linear", search="none") == []
    for preset in PRESETS.values():
        for method, tuning in preset.tuning.items():
            assert warnings_for(method, **tuning) == []
