import os
from pathlib import Path

import pytest
from hypothesis import settings

from foreststock.engine.synthetic.files import write_forest
from foreststock.engine.synthetic.forest import Forest

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of real public data, which is not part of the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{folder} is absent")
    return folder


@pytest.fixture(scope="session")
def recorded_catalogues(data):
    """Real responses of the two catalogues lie beside that folder."""
    return data.parent / "stac"


@pytest.fixture(scope="session")
def forest(tmp_path_factory):
    return write_forest(tmp_path_factory.mktemp("forest"), Forest(size=300, seed=1), plots=150)
