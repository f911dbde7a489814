"""Keeps the sizes of a trace symbolic, and translates between PyTorch's formulas and xp's.

PyTorch answers a question about a symbolic size from the size of an example, and only notes what it
has assumed. Here it notes nothing, and any such answer that could reach the model is an error.
"""

import functools
import math
import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from typing import Any, NoReturn

import torch
from torch._dynamo.source import ConstantSource
from torch.fx.experimental.symbolic_shapes import DimDynamic, ShapeEnv

import xp_kokkos as xp
from xp_kokkos._torch.refusals import UnsupportedError
from xp_kokkos._torch.values import as_array

# No weight is likely to have an axis as long as either of these examples.
_EXAMPLES = {"atoms": 1009, "edges": 20014}
_EXAMPLE_OF_SELECTION = 613
SYMBOLIC = (torch.SymInt, torch.SymFloat)


def _as_real(number: Any) -> Any:
    return as_array(number, xp.float64) if isinstance(number, xp.Size) else number


_FORMULAS: dict[str, Callable[..., Any]] = {
    "Add": lambda *terms: functools.reduce(operator.add, terms),
    "Mul": lambda *factors: math.prod(factors),
    "Pow": operator.pow,
    "PowByNatural": operator.pow,
    "FloorDiv": operator.floordiv,
    "CleanDiv": operator.floordiv,
    "Mod": operator.mod,
    "PythonMod": operator.mod,
    "ToFloat": _as_real,
    "IntTrueDiv": lambda a, b: _as_real(a) / _as_real(b),
    "FloatTrueDiv": lambda a, b: _as_real(a) / _as_real(b),
    "FloatPow": lambda a, b: _as_real(a) ** _as_real(b),
    "OpaqueUnaryFn_sqrt": lambda a: xp.sqrt(_as_real(a)),
}


def same_formula(a: Any, b: Any) -> bool:
    """Unlike ==, this never asks xp to decide on a symbolic size. It also compares shapes."""
    return repr(a) == repr(b)


class Trust(Enum):
    """Says which answers PyTorch may take from the example."""

    NOTHING = auto()
    # A decomposition may take two sizes to differ, to choose between forms that agree.
    SIZES_DIFFER = auto()
    # The answer shapes only a result that is then compared with xp's, or decides on an error.
    ANYTHING = auto()


class Sizes(ShapeEnv):
    """PyTorch takes both sizes to be at least 2. The check of the result covers 0 and 1."""

    def __init__(self, atoms: Any, edges: Any, refuse: Callable[[str], NoReturn]) -> None:
        super().__init__()
        self._refuse = refuse
        self._trust = Trust.NOTHING
        # The keys are PyTorch's symbols, and the text of xp's formulas.
        self._in_xp: dict[Any, Any] = {}
        self._in_torch: dict[str, Any] = {}
        for (name, example), size in zip(_EXAMPLES.items(), (atoms, edges), strict=True):
            symbol = self.create_symbol(example, ConstantSource(name), DimDynamic.DYNAMIC)
            self._pair(self.create_symintnode(symbol, hint=example), size)

    def _pair(self, theirs: Any, ours: Any) -> None:
        self._in_xp[theirs.node.expr] = ours
        self._in_torch[repr(ours)] = theirs

    def new_length(self) -> Any:
        length = self.create_unbacked_symint()
        torch._check(length >= 0)
        return length

    def in_torch(self, ours: Any) -> Any:
        if isinstance(ours, int):
            return ours
        if repr(ours) not in self._in_torch:
            self._pair(self.new_length(), ours)
        return self._in_torch[repr(ours)]

    def in_xp(self, number: Any) -> Any:
        """Gives an integer or an xp.Size, or for a SymFloat an array of rank 0."""
        return self._translated(number.node.expr) if isinstance(number, SYMBOLIC) else number

    def _translated(self, formula: Any) -> Any:
        if formula.is_number:
            return int(formula) if formula.is_integer else float(formula)
        if formula in self._in_xp:
            return self._in_xp[formula]
        rule = _FORMULAS.get(type(formula).__name__)
        if rule is None:
            raise UnsupportedError(f"xp has no form for the size `{self._text(formula)}`")
        parts = [self._translated(each) for each in formula.args]
        has_reals = any(isinstance(part, float | xp.Array) for part in parts)
        return rule(*(map(_as_real, parts) if has_reals else parts))

    def agreed(self, theirs: Any, ours: Any) -> Any:
        """Returns PyTorch's extent of a result if it is xp's formula, and else one that is."""
        try:
            return theirs if same_formula(self.in_xp(theirs), ours) else self.in_torch(ours)
        except UnsupportedError:
            return self.in_torch(ours)

    def example_of(self, number: Any) -> Any:
        if not isinstance(number, torch.SymInt):
            return 1.0 if isinstance(number, torch.SymFloat) else number
        formula = number.node.expr.xreplace(self.backed_var_to_val)
        return int(formula.subs(dict.fromkeys(formula.free_symbols, _EXAMPLE_OF_SELECTION)))

    def _text(self, formula: Any) -> str:
        names = {
            each: type(each)(repr(self._in_xp.get(each, each))) for each in formula.free_symbols
        }
        return str(formula.xreplace(names))

    @contextmanager
    def trusting(self, trust: Trust) -> Iterator[None]:
        before, self._trust = self._trust, trust
        try:
            yield
        finally:
            self._trust = before

    def evaluate_expr(self, formula: Any, hint: Any = None, *rest: Any, **options: Any) -> Any:
        """Every question comes here, also from C++. One with a fallback can take any answer."""
        is_free = self._trust == Trust.ANYTHING or options.get("fallback_value") is not None
        if not is_free and formula.free_symbols and self._maybe_evaluate_static(formula) is None:
            says_differ = (type(formula).__name__, hint) in (
                ("Equality", False),
                ("Unequality", True),
            )
            if not (says_differ and self._trust == Trust.SIZES_DIFFER):
                what = (
                    "a branch on" if formula.is_Boolean or formula.is_Relational else "the number"
                )
                self._refuse(
                    f"{what} `{self._text(formula)}` would freeze a size that differs between "
                    "structures"
                )
        with self.suppress_guards():
            return super().evaluate_expr(formula, hint, *rest, **options)

    def guard_or_defer_runtime_assert(self, claim: Any, *rest: Any, **options: Any) -> Any:
        """If PyTorch equates a size that depends on the data with a formula, xp uses the formula.

        Of two such sizes, the later one is replaced.
        """
        found = [
            each for each in self._in_xp if each in claim.args and self.is_unbacked_symint(each)
        ]
        if type(claim).__name__ == "Equality" and found:
            other = claim.lhs + claim.rhs - found[-1]
            if found[-1] not in other.free_symbols:
                with suppress(UnsupportedError):
                    self._in_xp[found[-1]] = self._translated(other)
        with self.trusting(Trust.ANYTHING):
            return super().guard_or_defer_runtime_assert(claim, *rest, **options)
