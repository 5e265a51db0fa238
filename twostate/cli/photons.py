"""Commands on photons."""


def fit() -> None: ...


def simulate() -> None: ...
