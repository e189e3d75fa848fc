import numpy as np
import pytest

from foreststock.engine.learners.kernels.recurrent import arrange, sequence_layout
from foreststock.engine.learners.kernels.scaling import scaled, standard_scaling


@pytest.mark.parametrize("is_full", [True, False])
@pytest.mark.parametrize(
    "names", [list("abcdefg"), ["a_t1", "a_t2", "a_t3", "b_t2", "clear_t1", "clear_t2", "z"]]
)
def test_mapping_gives_torchs_values(is_full, names):
    torch = pytest.importorskip("torch")
    from foreststock.engine.learners.kernels.recurrent_torch import StockNetwork

    features, layout = np.random.default_rng(0).random((7, 50)), sequence_layout(names)
    torch.manual_seed(0)
    network, scaling = StockNetwork(layout.shape[1] - 1, 5, is_full), standard_scaling(features)
    steps, clear = map(torch.from_numpy, arrange(scaled(features, scaling), features, layout))
    learner = network.as_learner(scaling, layout, 100, 10)
    learner.check(7)
    expected = network(steps.permute(2, 0, 1), clear.T).detach().numpy() * 10 + 100
    np.testing.assert_allclose(learner.predict(features), expected, atol=1e-4)
