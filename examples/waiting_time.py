"""How long a customer waits in a queue with random arrivals and one server (M/M/1).

twostate verify examples/waiting_time.py
"""

import numpy as np
import sympy as sp

from twostate import Claim, Distribution, Grid, Mean, Quantile

load, t = sp.symbols("load t", real=True)


def wait(rng, size, *, load):
    """The wait of the 300th customer, in mean service times, in `size` queues at once."""
    waits = np.zeros(size)
    for _ in range(300):
        waits = np.maximum(waits + rng.exponential(1, size) - rng.exponential(1 / load, size), 0)
    return waits


queue = {"experiment": wait, "grid": Grid(load=[0.3, 0.5, 0.7]), "min_replicates": 2048}

claims = [
    Claim("mean-wait", load / (1 - load), statistic=Mean(), tolerance=0.1, **queue),
    Claim(
        "long-wait",
        sp.log(20 * load) / (1 - load),
        statistic=Quantile(0.95),
        tolerance=0.1,
        **queue,
    ),
    Claim(
        "wait-distribution",
        sp.Piecewise((0, t < 0), (1 - load * sp.exp(-(1 - load) * t), True)),
        statistic=Distribution(t),
        tolerance=0.03,
        **queue,
    ),
]
