"""Compares what an example saved on two ranks, in `two`, and in one process, in `one`."""

import numpy as np

first, second, alone = (
    np.load(f"{name}.npy") for name in ("two/rank-0", "two/rank-1", "one/rank-0")
)
np.testing.assert_array_equal(first, second)
np.testing.assert_allclose(first, alone, atol=1e-5)
print("the weights agree")
