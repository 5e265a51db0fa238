"""A test that finds nothing says "none" only if it could have found something."""

import numpy as np
import pytest
from memory_data import hidden, markov

from twostate import caliber, memory

ANALYSES = pytest.mark.parametrize("analyse", [memory, caliber])
WEAK = {
    "too few dwells": {"frames": 3000, "speed": 0.9},
    "buried in noise": {"noise": 1.0, "frames": 12_000},
    "too short against": {"frames": 60, "traces": 300},
    "near the length of a frame": {"speed": 40, "frames": 600},
}


def answer(result):
    return result.rejected if hasattr(result, "rejected") else result.beyond_noise.memory


@ANALYSES
@pytest.mark.parametrize("cause", WEAK)
def test_weak_data_cannot_tell_and_say_why(analyse, cause):
    results = (analyse(markov(seed, **WEAK[cause])) for seed in range(5))
    result = next(x for x in results if any(flag.name == "no_power" for flag in x.flags))
    assert (answer(result), result.detectable, result.power < 0.8) == (None, None, True)
    assert "cannot tell" in repr(result)
    assert cause in " ".join(repr(result).split())


@ANALYSES
def test_more_data_would_show_less_memory(analyse):
    few, many = (
        next(x for seed in range(3) if answer(x := analyse(markov(seed, frames=n))) is False)
        for n in (12_000, 200_000)
    )
    assert (few.detectable >= 5, many.detectable <= 3) == (True, True)
    assert f"lives {many.detectable:g} times" in " ".join(repr(many).split())
    assert any(answer(analyse(hidden(x, many.detectable, frames=200_000))) for x in range(4))


@pytest.mark.slow
@ANALYSES
@pytest.mark.parametrize(
    "options",
    [
        *WEAK.values(),
        {},
        {"frames": 5000},
        {"noise": 0.5},
        {"noise": 0.8},
        {"frames": 200, "traces": 100},
    ],
    ids=str,
)
def test_the_stated_power_is_the_true_one(analyse, options):
    powers = [analyse(markov(seed, **options), seed=seed).power for seed in range(20)]
    stated = np.mean([power for power in powers if power is not None])
    found = np.mean([bool(answer(analyse(hidden(seed, 10, **options)))) for seed in range(60)])
    print(f"{analyse.__name__} {options}: stated {stated:.2f}, found {found:.2f}")
    assert stated == pytest.approx(found, abs=0.25)
    assert stated < 0.8 or found > 0.7
