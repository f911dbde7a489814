"""The parts of the tape's interface that take or are Python functions."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Literal, overload

from xp_kokkos._core import (
    Array,
    Tape,
    _apply_custom,
    _grad,
    _gradients_of_own_tape,
    _pop_recording,
    _push_recording,
)

_SAVES = ("nothing", "inputs", "inputs and result")


@contextmanager
def _recording(records: bool) -> Iterator[None]:
    _push_recording(records)
    try:
        yield
    finally:
        _pop_recording()


def no_grad() -> AbstractContextManager[None]:
    """Within `with no_grad():`, nothing is recorded on this thread."""
    return _recording(False)


@overload
def grad(
    y: Array,
    x: Array,
    /,
    *,
    cotangent: Array | None = None,
    create_graph: bool = False,
    retain_graph: bool = False,
) -> Array: ...
@overload
def grad(
    y: Array,
    x: Sequence[Array],
    /,
    *,
    cotangent: Array | None = None,
    create_graph: bool = False,
    retain_graph: bool = False,
) -> list[Array]: ...
def grad(
    y: Array,
    x: Array | Sequence[Array],
    /,
    *,
    cotangent: Array | None = None,
    create_graph: bool = False,
    retain_graph: bool = False,
) -> Array | list[Array]:
    """The gradient of `y`, or of sum(y * cotangent), for an array on its tape or for several.

    No leaf's `grad` changes, and an input that `y` does not depend on gets zeros. With
    `create_graph`, the result is on the tape and can be differentiated in turn.
    """
    inputs = [x] if isinstance(x, Array) else list(x)
    gradients = _grad(y, inputs, cotangent, create_graph, retain_graph)
    return gradients[0] if isinstance(x, Array) else gradients


def value_and_grad(function: Callable[..., Array]) -> Callable[..., tuple[Array, Any]]:
    """Makes a function return its value, of one element, and the gradient for its first argument.

    That argument is an array or a sequence of arrays, and one that is not used gets zeros. Each
    call has a tape of its own.
    """

    @functools.wraps(function)
    def both(x: Array | Sequence[Array], /, *rest: Any, **keywords: Any) -> tuple[Array, Any]:
        with _recording(True):
            tape = Tape()
            single = isinstance(x, Array)
            leaves = [tape.leaf(each) for each in ([x] if isinstance(x, Array) else x)]
            value = function(leaves[0] if single else leaves, *rest, **keywords)
            gradients = _gradients_of_own_tape(tape, value, leaves)
        return value.detach(), gradients[0] if single else gradients

    return both


def custom_gradient(
    forward: Callable[..., Any],
    adjoint: Callable[..., Any],
    *,
    saves: Literal["nothing", "inputs", "inputs and result"] = "inputs",
    differentiable: bool = False,
) -> Callable[..., Array]:
    """A function of arrays that a tape can record, from its value and its gradient.

    `forward(*inputs)` returns an array. `adjoint(gradient, *saved)` returns the gradient of the
    only input, or a tuple with one for each. `differentiable` promises that it computes with xp
    alone, so that a tape can record it; otherwise a second derivative is a StateError.
    """
    if saves not in _SAVES:
        raise ValueError(f"saves is {saves!r}, not one of {_SAVES}")

    def recorded(*inputs: Array) -> Array:
        return _apply_custom(forward, adjoint, _SAVES.index(saves), differentiable, inputs)

    return recorded
