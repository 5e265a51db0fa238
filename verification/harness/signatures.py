"""Users' functions take just the grid's names that they need."""

import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any

from twostate.errors import InputError


def wanted(
    function: Callable[..., Any], available: Collection[str], role: str, *, skip: int = 0
) -> tuple[str, ...]:
    """The available names that `function` takes, after its first `skip` arguments."""
    parameters = list(inspect.signature(function).parameters.values())
    if len(parameters) < skip:
        raise InputError(f"{role} must take a random generator as its first argument")
    named = [p for p in parameters[skip:] if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    require([p.name for p in named if p.default is p.empty], available, role)
    if any(p.kind is p.VAR_KEYWORD for p in parameters):
        return tuple(available)
    return tuple(p.name for p in named if p.name in available)


def require(needed: Collection[str], available: Collection[str], role: str) -> None:
    if missing := [name for name in needed if name not in available]:
        has = ", ".join(available) or "no names"
        raise InputError(f"{role} needs {', '.join(missing)}, but the grid has {has}")


def by_name(
    function: Callable[..., Any], available: Collection[str], role: str
) -> Callable[[Mapping[str, Any]], Any]:
    """`function` as a function of one cell."""
    names = wanted(function, available, role)
    return lambda point: function(**{name: point[name] for name in names})


def named_parameters(function: Callable[..., Any]) -> tuple[str, ...]:
    return tuple(inspect.signature(function).parameters)


def signature_taking(names: Collection[str]) -> inspect.Signature:
    """That of an experiment with just these names."""
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    return inspect.Signature([inspect.Parameter(name, kind) for name in ("rng", *names)])
