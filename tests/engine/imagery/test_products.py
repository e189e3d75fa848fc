import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foreststock.common.errors import InputError
from foreststock.engine.imagery.products import read_products


@given(
    seed=st.integers(0, 9999),
    pattern=st.sampled_from(
        [
            "landsat8-c2l2/*MTL.txt",
            "landsat8-c2l2/*MTL.json",
            "landsat8-c2l2/*MTL.xml",
            "sentinel2-mtd/N0400/*",
        ]
    ),
)
def test_damaged_or_lone_metadata_gets_a_message_naming_it(data, tmp_path_factory, seed, pattern):
    source = next(data.glob(pattern))
    random = np.random.default_rng(seed)
    damaged = np.frombuffer(source.read_bytes(), np.uint8).copy()
    damaged[random.integers(len(damaged), size=random.choice([0, 3, 300]))] = random.integers(256)
    path = tmp_path_factory.mktemp("fuzz") / source.name
    path.write_bytes(damaged[: random.choice([len(damaged), 3000])].tobytes())
    with pytest.raises(InputError, match=source.stem):
        read_products([str(path)], True)
