"""A kinetic scheme: states, the jumps between them with their rate laws, and levels."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import sympy as sp

from twostate.decoding import text_of
from twostate.errors import InputError
from twostate.theory.schemes.parsing import Parsed, parse
from twostate.theory.schemes.statements import MAX_CHARACTERS, lines_of, plain
from twostate.theory.schemes.theory import Theory
from twostate.theory.schemes.writing import Writer

_SOURCE = "the scheme"
_MAX_BYTES = 4 * MAX_CHARACTERS


@dataclass(frozen=True, init=False, repr=False)
class Scheme(Theory):
    """A kinetic `scheme`, from its text or from `{(source, target): rate}` in SymPy.

        E <-> ES : kon * c, koff     # forward, back
        ES <-> EP                    # rates named k_ES_EP and k_EP_ES
        EP -> E : kcat
        level lit = ES EP            # states that look alike

    `kT = 4.11` sets a constant, and `real x` lets a parameter be negative. Beside a mapping, these
    lines are `levels={"lit": ["ES", "EP"]}`, `constants={kT: 4.11}` and `real=[x]`.

    Schemes are equal when they have the same states, levels and rates, in the same order.
    """

    _parsed: Parsed
    text: str = field(compare=False)
    """`Scheme(scheme.text) == scheme`."""
    _own_symbols: tuple[tuple[sp.Symbol, sp.Symbol], ...] = field(compare=False)

    def __init__(
        self,
        scheme: str | Mapping[tuple[Any, Any], Any],
        *,
        levels: Mapping[str, Iterable[Any]] | None = None,
        constants: Mapping[Any, Any] | None = None,
        real: Iterable[Any] = (),
    ) -> None:
        if isinstance(scheme, str):
            if levels or constants or real:
                raise InputError("A scheme's text holds its own levels, constants and `real` line.")
            self._fill(parse(lines_of(scheme, _SOURCE), _SOURCE), scheme, {})
            return
        if not isinstance(scheme, Mapping):
            raise InputError(
                "A scheme is text or {(source, target): rate}, not "
                f"{type(scheme).__name__}. Scheme.read reads a file."
            )
        if not all(isinstance(given, Mapping | None) for given in (levels, constants)):
            raise InputError("A scheme's levels and constants are mappings from their names.")
        writer = Writer()
        lines = writer.lines(scheme, levels or {}, constants or {}, real)
        self._fill(parse(lines, _SOURCE), "\n".join(line.text for line in lines), writer.symbols)

    def _fill(self, parsed: Parsed, text: str, own: Mapping[str, sp.Symbol]) -> None:
        pairs = tuple((symbol, own.get(symbol.name, symbol)) for symbol in parsed.symbols)
        vars(self).update(_parsed=parsed, text=text, _own_symbols=pairs)

    @classmethod
    def read(cls, path: str | os.PathLike[str]) -> Self:
        """From the file at `path`, in UTF-8, UTF-16 or Windows-1252."""
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"Give the path of a scheme's file, not {type(path).__name__}.")
        text, scheme = _file_text(Path(path)), cls.__new__(cls)
        scheme._fill(parse(lines_of(text, str(path)), str(path)), text, {})
        return scheme

    @property
    def states(self) -> tuple[str, ...]:
        """In order of first mention."""
        return self._parsed.states

    @property
    def levels(self) -> dict[str, tuple[str, ...]]:
        """Each level's states, from the lowest level up."""
        return dict(self._parsed.levels)

    @property
    def jumps(self) -> tuple[tuple[str, str], ...]:
        """Pairs of states: from, to. A jump whose rate is written as 0 is absent."""
        return tuple(jump for jump, _ in self._parsed.rates)

    @property
    def rates(self) -> dict[tuple[str, str], sp.Expr]:
        """Each jump's rate law, with the constants put in."""
        own = dict(self._own_symbols)
        return {jump: rate.xreplace(own) for jump, rate in self._parsed.rates}

    @property
    def parameters(self) -> tuple[str, ...]:
        """The names in the rate laws, in order of first mention."""
        return tuple(self.symbols)

    @property
    def symbols(self) -> dict[str, sp.Symbol]:
        """Each parameter's symbol. A scheme that was given in SymPy keeps its user's own."""
        return {symbol.name: own for symbol, own in self._own_symbols}

    @property
    def real(self) -> frozenset[str]:
        """The parameters that may be negative."""
        return frozenset(s.name for s in self._parsed.symbols if not s.is_positive)

    @property
    def constants(self) -> dict[str, float]:
        """Each constant's value."""
        return dict(self._parsed.constants)

    @property
    def generator(self) -> sp.ImmutableMatrix:
        """`[i, j]` is the rate from state i to j, and each row sums to 0."""
        matrix = sp.zeros(len(self.states))
        for (source, target), rate in self.rates.items():
            matrix[self.states.index(source), self.states.index(target)] = rate
        for i in range(matrix.rows):
            matrix[i, i] = -sp.Add(*matrix[i, :])
        return matrix.as_immutable()

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        statements = "; ".join(line.text for line in lines_of(self.text, _SOURCE))
        return f"Scheme({statements!r})"


SchemeLike = Scheme | str | os.PathLike[str] | Mapping[tuple[Any, Any], Any]


def as_scheme(scheme: SchemeLike) -> Scheme:
    """A string with no arrow in it is a path, if it ends in .scheme or names a file."""
    if isinstance(scheme, Scheme):
        return scheme
    if isinstance(scheme, os.PathLike) or (isinstance(scheme, str) and _is_path(scheme)):
        return Scheme.read(scheme)
    return Scheme(scheme)


def _is_path(text: str) -> bool:
    if {"<", ">"} & set(plain(text)):
        return False
    # Unlike pathlib's, this test takes a name that is too long for a file.
    return text.lower().endswith(".scheme") or os.path.exists(text)  # noqa: PTH110


def _file_text(path: Path) -> str:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"{path}: it is over the limit of {MAX_CHARACTERS:,} characters")
        if not path.is_file():
            raise InputError(f"cannot read {path}: it is not an ordinary file")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    return text_of(data, path)
