"""Copies from NumPy and PyTorch. To share memory instead, use asarray or from_dlpack."""

from typing import Any

from xp_kokkos._core import Array, Device, DType, Tape, default_device, tensor


def from_numpy(
    array: Any, dtype: DType | None = None, requires_grad: bool = False, tape: Tape | None = None
) -> Array:
    """A copy on the default device. With `requires_grad`, it is a leaf of `tape`."""
    return tensor(
        array, dtype=dtype, device=default_device(), requires_grad=requires_grad, tape=tape
    )


def from_torch(
    torch_tensor: Any,
    dtype: DType | None = None,
    requires_grad: bool = False,
    tape: Tape | None = None,
) -> Array:
    """As from_numpy. The copy is detached from PyTorch's graph."""
    plain = torch_tensor.detach().resolve_conj().resolve_neg()
    return from_numpy(
        plain if default_device() != Device("cpu") else plain.cpu(), dtype, requires_grad, tape
    )
