"""What a formula's symbols stand for. Symbols stay plain, so that SymPy's `subs` finds them."""

from collections.abc import Mapping
from numbers import Real
from typing import NamedTuple

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike, NDArray

from twostate.errors import InputError


class Variable(NamedTuple):
    """What a symbol stands for. With no `latex`, it is typeset from its name."""

    name: str
    meaning: str
    domain: sp.Interval
    latex: str = ""
    whole: bool = False

    @classmethod
    def of(cls, symbol: sp.Symbol) -> "Variable":
        """All that SymPy's assumptions say of a symbol."""
        low = 0 if symbol.is_nonnegative else -sp.oo
        high = 0 if symbol.is_nonpositive else sp.oo
        domain = sp.Interval(low, high, bool(symbol.is_positive), bool(symbol.is_negative))
        return cls(symbol.name, "", domain, whole=bool(symbol.is_integer))

    @property
    def described(self) -> str:
        return f"{self.name} ({self.meaning})" if self.meaning else self.name

    @property
    def bounds(self) -> str:
        """The domain as an inequality, such as `0 < p1 < 1`."""
        domain = self.domain
        above = "<" if domain.left_open else "<="
        below = "<" if domain.right_open else "<="
        return f"{float(domain.inf):g} {above} {self.name} {below} {float(domain.sup):g}"

    def checked(self, value: ArrayLike) -> NDArray[np.float64]:
        """The value as a float array, if all of it lies in the domain."""
        try:
            array = np.asarray(float(value) if isinstance(value, Real) else value)
            array = array.astype(float, casting="same_kind")
        except (OverflowError, TypeError, ValueError):
            raise InputError(f"{self.name} must be a real number, not {value!r}") from None
        low, high = float(self.domain.inf), float(self.domain.sup)
        inside = (array > low if self.domain.left_open else array >= low) & (
            array < high if self.domain.right_open else array <= high
        )
        if not inside.all():
            raise InputError(
                f"{self.described} must satisfy {self.bounds}, but is {array[~inside].flat[0]:g}"
            )
        if self.whole and (array % 1).any():
            raise InputError(f"{self.described} must be a whole number")
        return array


Notation = Mapping[sp.Symbol, Variable]
"""In the order of a formula's arguments."""
