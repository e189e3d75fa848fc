"""What drives a stem's growth. The engine's `test_growth_models.py` trains the network."""

import pandas as pd
import pytest
from support.files import report_table, table_of
from support.processing import Log, run

from foreststock.engine.synthetic.logger import logger_table


def test_jump_says_which_steps_are_resets(tmp_path):
    frame = logger_table(30, has_gaps=False).frame
    frame.loc[500:, "stem_mm"] -= 5
    given = {"INPUT": table_of(tmp_path / "s.csv", **frame), "TARGET": "stem_mm", "MODEL": "linear"}
    log, quiet = Log(), {"REPORT": None, "IMPORTANCE": None}
    assert run("growth", log, **given, **quiet)["RMSE"] < 0.05 and "(1) are taken for resets" in log.text
    assert run("growth", **given, **quiet, JUMP=9)["RMSE"] > 1


def test_the_linear_model_beats_persistence_at_loetschental(data, tmp_path):
    given = {"INPUT": data / "loetschental/hourly.csv", "TARGET": "stem_diameter_mm", "CONCURRENT": True}
    result = run("growth", **given, MODEL="linear", RESPONSE="deficit", OUTPUT=tmp_path / "f.csv")
    forecasts = pd.read_csv(tmp_path / "f.csv")
    error = ((forecasts.predicted - forecasts.observed) ** 2).mean() ** 0.5
    assert result["RMSE"] == pytest.approx(error) and error < 0.9 * result["PERSISTENCE_RMSE"]
    assert report_table(result["REPORT"], "Errors of the").RMSE["Linear model"] == pytest.approx(error, 1e-3)
    assert result["MODEL_USED"] == "linear" and "network" not in forecasts
