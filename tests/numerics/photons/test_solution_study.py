"""The study of the default on Brownian molecules: 100 runs a setting, over an hour in all."""

import numpy as np
import pytest
from solutions import SETTINGS, figures, run

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", SETTINGS)
def test_the_default_is_right(name):
    setting = SETTINGS[name]
    found = figures(setting, [run(setting, seed) for seed in range(100)])
    print(name, found)
    assert found["right"] >= 0.95
    if len(rates := np.array(setting["rates"])) == 2:
        assert abs(found["bias"]) < 0.05
        assert found["coverage"] >= 0.9
    is_blind = "blinking" in setting and "lasers" not in setting
    if len(rates) == 2 and 500 <= rates.max() <= 3000 and not is_blind:
        assert found["half-width"] < 0.2
