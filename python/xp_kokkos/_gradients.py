"""The parts of the tape's interface that take or are Python functions."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Literal

from xp_kokkos._core import Array, Tape, _apply_custom, _pop_recording, _push_recording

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


def value_and_grad(function: Callable[..., Array]) -> Callable[..., tuple[Array, Any]]:
    """Makes a function return its value, of one element, and the gradient for its first argument.

    That argument is an array or a sequence of arrays. Each call has a tape of its own.
    """

    @functools.wraps(function)
    def both(x: Array | Sequence[Array], /, *rest: Any, **keywords: Any) -> tuple[Array, Any]:
        with _recording(True):
            tape = Tape()
            single = isinstance(x, Array)
            leaves = [tape.leaf(each) for each in ([x] if isinstance(x, Array) else x)]
            value = function(leaves[0] if single else leaves, *rest, **keywords)
            tape.backward(value)
        return value.detach(), leaves[0].grad if single else [leaf.grad for leaf in leaves]

    return both


def custom_gradient(
    forward: Callable[..., Any],
    adjoint: Callable[..., Any],
    *,
    saves: Literal["nothing", "inputs", "inputs and result"] = "inputs",
) -> Callable[..., Array]:
    """A function of arrays that a tape can record, from its value and its gradient.

    `forward(*inputs)` returns an array. `adjoint(gradient, *saved)` returns the gradient of the
    only input, or a tuple with one for each.
    """
    if saves not in _SAVES:
        raise ValueError(f"saves is {saves!r}, not one of {_SAVES}")

    def recorded(*inputs: Array) -> Array:
        return _apply_custom(forward, adjoint, _SAVES.index(saves), inputs)

    return recorded
