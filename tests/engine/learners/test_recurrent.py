import numpy as np
import pytest

from foreststock.engine.learners.kernels.history import LossHistory
from foreststock.engine.learners.kernels.scaling import standard_scaling
from foreststock.engine.learners.kernels.sequence import Layout


@pytest.mark.parametrize("has_attention", [True, False])
@pytest.mark.parametrize(
    "names", [list("abcdefg"), ["a_t1", "a_t2", "a_t3", "b_t2", "clear_t1", "clear_t2", "z"]]
)
def test_mapping_gives_torchs_values(has_attention, names):
    torch = pytest.importorskip("torch")
    from foreststock.engine.learners.recurrent_training import StockNetwork

    features, layout = np.random.default_rng(0).random((7, 50)), Layout.of(names)
    torch.manual_seed(0)
    network, scaling = StockNetwork(layout.channels, 5, has_attention), standard_scaling(features)
    steps, clear = map(torch.from_numpy, layout.arrange(scaling.apply(features), features))
    regressor = network.as_regressor(scaling, layout, 100, 10, LossHistory(*np.empty((3, 0))))
    regressor.check(7)
    expected = network(steps.permute(2, 0, 1), clear.T).detach().numpy() * 10 + 100
    np.testing.assert_allclose(regressor.predict(features), expected, atol=1e-4)
