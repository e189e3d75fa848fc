import numpy as np

from foreststock.common import resource_table


def test_every_tasseled_cap_is_orthonormal():
    rows = resource_table("tasseled_cap")
    for matrix in np.reshape(
        [[float(cell or 0) for cell in list(row.values())[3:]] for row in rows], (-1, 3, 13)
    ):
        np.testing.assert_allclose(matrix @ matrix.T, np.eye(3), atol=2e-4)
