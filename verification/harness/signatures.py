"""Users' functions take just the grid's names that they need."""

import inspect
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Any

from twostate.errors import InputError


def wanted(
    function: Callable[..., Any], available: Collection[str], role: str, *, skip: int = 0
) -> tuple[str, ...]:
    """The available names that `function` takes, after its first `skip` arguments.

    One with `**` takes them all, unless its attribute `cell_names` lists fewer.
    """
    parameters = parameters_of(function, role)
    if len(parameters) < skip or any(p.kind >= p.KEYWORD_ONLY for p in parameters[:skip]):
        raise InputError(f"{role} must take a random generator as its first argument")
    if skip and parameters[0].name in set(available) - {"rng"}:
        raise InputError(f"{role} must take a random generator before {parameters[0].name}")
    named = [p for p in parameters[skip:] if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    require([p.name for p in named if p.default is p.empty], available, role)
    if any(p.kind is p.VAR_KEYWORD for p in parameters):
        return tuple(getattr(function, "cell_names", available))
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


def parameters_of(function: Callable[..., Any], role: str) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        raise InputError(
            f"{role} must be a function whose arguments have names, such as a lambda, "
            f"not {function!r}"
        ) from None


def hashable(function: Callable[..., Any]) -> Hashable:
    """The function as a key. A callable dataclass, for one, has no hash."""
    try:
        hash(function)
    except TypeError:
        return id(function)
    return function
