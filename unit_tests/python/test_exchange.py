"""Memory shared with NumPy, and with PyTorch and JAX where they are installed."""

import array
import gc
import weakref

import numpy as np
import pytest
import xp_kokkos as xp


@pytest.mark.parametrize("dtype", list(xp.DType))
@pytest.mark.parametrize(
    "there, back", [(xp.asarray, np.asarray), (xp.from_dlpack, np.from_dlpack)]
)
def test_numpy_shares_every_dtype(dtype, there, back):
    source = np.arange(12).reshape(3, 4).astype(dtype.name)[::-1, ::2]
    x = there(source)
    assert x.dtype == dtype
    assert np.shares_memory(back(x), source)
    np.testing.assert_array_equal(back(x), source, strict=True)


@pytest.mark.parametrize("share", [xp.asarray, xp.from_dlpack])
def test_the_owner_lives_as_long_as_it_is_used(share):
    source = np.ones(3)
    owner = weakref.ref(source)
    window = np.from_dlpack(share(source)[1:])
    del source
    gc.collect()
    assert owner() is not None
    del window
    assert owner() is None


def test_read_only_stays_read_only():
    x = xp.asarray(b"ab")
    assert not np.asarray(x).flags.writeable
    with pytest.raises(ValueError, match="read-only"):
        x[0] = 1


def test_other_buffers():
    assert xp.asarray(array.array("h", [1, -2])).tolist() == [1, -2]
    assert xp.asarray(np.float32(2)).dtype == xp.float32
    packed = np.array([(1, 2.5), (3, 4.5)], "i1,f8")["f1"]
    assert xp.asarray(packed).tolist() == [2.5, 4.5]
    with pytest.raises(ValueError, match="copy = false"):
        xp.asarray(packed, copy=False)


def test_functions_take_numpy_arrays():
    target = np.zeros(2)
    assert xp.add_at(target, [1, 1], xp.exp(np.zeros(2))).tolist() == target.tolist() == [0, 2]


def test_from_numpy_copies():
    source = np.ones(2)
    assert not np.shares_memory(xp.from_numpy(source), source)


def test_pytorch():
    torch = pytest.importorskip("torch")
    tensor = torch.arange(6.0).reshape(2, 3).T
    x = xp.asarray(tensor)
    x[0, 1] = 9
    assert tensor[0, 1] == 9
    assert torch.from_dlpack(x).data_ptr() == tensor.data_ptr()

    tape = xp.Tape()
    leaf = xp.from_torch(tensor.requires_grad_() * 2, xp.float64, True, tape)
    tape.backward(xp.sum(leaf * leaf))
    assert leaf.grad.tolist() == (4 * tensor).tolist()


def test_jax():
    jnp = pytest.importorskip("jax.numpy")
    theirs, ours = jnp.arange(64.0), xp.ones(64, dtype=xp.float32)
    assert np.asarray(xp.from_dlpack(theirs)).ctypes.data == theirs.unsafe_buffer_pointer()
    assert jnp.from_dlpack(ours).unsafe_buffer_pointer() == np.asarray(ours).ctypes.data
