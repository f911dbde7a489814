"""Which device an array is on, and how it moves. Without a device, all of it happens on the CPU."""

import numpy as np
import pytest
import xp_kokkos as xp

CPU = xp.Device("cpu")


def has_unified_memory():
    try:
        return (xp.ones(1) + np.ones(1)).device == CPU
    except TypeError:
        return False


needs_a_device = pytest.mark.skipif(xp.default_device() == CPU, reason="Kokkos has no device")


def test_new_arrays_are_on_the_default_device_and_shared_ones_stay():
    assert xp.ones(2).device == xp.asarray([1]).device == xp.default_device()
    assert xp.from_numpy(np.ones(2)).device == xp.default_device()
    assert xp.add([1], [2]).device == xp.default_device()
    assert xp.asarray(np.ones(2)).device == CPU


@pytest.mark.parametrize("dtype", list(xp.DType))
def test_a_round_trip_keeps_every_dtype(device, dtype):
    source = np.arange(12).reshape(3, 4).astype(dtype.name)[::-1, ::2]
    x = xp.asarray(source, device=device)
    assert x.device == device
    np.testing.assert_array_equal(np.asarray(x.to_device(CPU)), source, strict=True)
    np.testing.assert_array_equal(np.from_dlpack(x, device="cpu"), source, strict=True)


@pytest.mark.parametrize("dtype", [None, *xp.DType])
@pytest.mark.parametrize("source", [[], [[], []]])
def test_an_empty_list_takes_any_dtype(device, dtype, source):
    x = xp.asarray(source, dtype=dtype, device=device)
    expected = np.asarray(source, dtype=None if dtype is None else dtype.name)
    assert (x.device, x.shape, x.dtype.name) == (device, expected.shape, expected.dtype.name)


def test_dlpack_shares_a_device_s_memory(device):
    class Foreign:
        def __dlpack__(self, **options):
            return x.__dlpack__(**options)

    x = xp.zeros(3, device=device)
    shared = xp.from_dlpack(Foreign())
    shared[1] = 5
    assert (shared.device, x.tolist()) == (device, [0, 5, 0])


def test_lists_and_numpy_s_scalars_follow_the_arrays(device):
    x = xp.asarray([1.0, 2.0], device=device)
    for result, expected in [
        (x + [10, 20], [11, 22]),  # noqa: RUF005
        (xp.subtract((10, 20), x), [9, 18]),
        (np.float32(2) * x, [2, 4]),
        (x * np.array(3), [3, 6]),
        (x[np.int32(1), None], [2]),
        (x[[True, False]], [1]),
        (x[[]], []),
        (xp.take(x, [1, 1, 0]), [2, 2, 1]),
        (xp.add_at(xp.zeros_like(x), [1, 1], [3.0, 4.0]), [0, 7]),
        (xp.segment_sum(x, [0, 0], 1), [3]),
    ]:
        assert (result.device, result.tolist()) == (device, expected)


def test_a_gradient_is_on_the_device_of_its_leaf(device):
    x = xp.asarray([1.0, 2.0], device=device)
    _, gradient = xp.value_and_grad(lambda x: xp.sum(xp.take(x ** [2.0, 3.0], [1, 1, 0])))(x)
    assert gradient.device == device
    assert gradient.tolist() == pytest.approx([2, 24], rel=1e-14)


@needs_a_device
def test_arrays_never_move_by_themselves():
    if has_unified_memory():
        pytest.skip("the host reaches the device's memory")
    x = xp.ones(2)
    with pytest.raises(TypeError, match="x2 is in host memory, but x1 is in device memory"):
        x + np.ones(2)
    with pytest.raises(BufferError, match="to_device"):
        np.asarray(x)
    with pytest.raises(ValueError, match="copy = false"):
        xp.asarray(x, device=CPU, copy=False)
