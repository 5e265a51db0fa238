import numpy as np
import pytest

from twostate import InputError, Photons


def test_equal_times_and_single_photons_are_ordinary():
    photons = Photons.from_bursts([[5, 5, 6], [1.0]], [[0, 1, 2], [True]])
    assert (len(photons), photons.bursts, photons.offsets.tolist()) == (4, 2, [0, 3, 4])
    assert (photons.times.dtype, photons.colours.dtype) == (np.float64, np.uint8)


def test_arrays_are_read_only_copies():
    times = np.array([0.0, 1.0])
    photons = Photons(times, np.array([0, 1]), np.array([0, 2]))
    times[0] = 9
    assert photons.times[0] == 0
    with pytest.raises(ValueError, match="read-only"):
        photons.times[0] = 9


def test_bursts_of_colour_2_alone_are_dropped_with_it():
    kept = Photons.from_bursts([[0, 1, 2], [0], [3]], [[0, 2, 1], [2], [1]]).two_colours()
    assert (kept.times.tolist(), kept.offsets.tolist()) == ([0, 2, 3], [0, 2, 3])


@pytest.mark.parametrize(
    ("times", "colours", "message"),
    [
        ([[0], [1, 3, 2]], [[0], [0, 0, 0]], "Burst 2, photon 3: the time goes back"),
        ([[0, np.nan]], [[0, 0]], "Burst 1, photon 2: the time is nan"),
        ([[0], [1]], [[0], [256]], "Burst 2, photon 1: the colour is 256"),
        ([[0]], [[0.5]], "the colour is 0.5"),
        ([[0], [1, 2]], [[0], [1]], "Burst 2 has 2 times but 1 colours"),
        ([[0], []], [[0], []], "Burst 2 has no photons"),
        ([[0]], [["red"]], "colours of burst 1"),
        ([0.0, 1.0], [0, 1], "times of burst 1"),
        ([], [], "no photons"),
    ],
)
def test_bad_photons_are_refused_by_place(times, colours, message):
    with pytest.raises(InputError, match=message):
        Photons.from_bursts(times, colours)
