"""The numbers of Vollmar et al., Tables 1 and 2. Times are in seconds."""

TRACES, DURATION, DT = 100, 6 * 3600, 0.1
RESET_TIMES = {"uniform": (1.0, 2.0, 5.0), "balanced": (0.5, 1.0, 2.5), "driven": (0.2, 0.4, 1.0)}
CORRELATION_TIMES = {"uniform": 49.11, "balanced": 14.53, "driven": 3.41}
MEMORY_TIMES = {"balanced": (6.29, 6.50, 6.20), "driven": (2.89, 2.14, 2.09)}
AFFINITIES = {"uniform": 0, "balanced": 0, "driven": 10}
HSP90_CORRELATION_TIME = 90.0
HSP90_LAST_RESET = {"caption": 6, "table": 5}
HSP90_MEMORY_TIMES = (
    (37.22, 14.69),
    (45.98, 12.81),
    (44.74, 17.20),
    (39.18, 16.71),
    (47.92, 13.65),
    (45.71, 18.46),
)
"""Each with its error."""
