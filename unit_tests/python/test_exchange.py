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
    assert not np.shares_memory(xp.from_numpy(source).to_device("cpu"), source)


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
    jax = pytest.importorskip("jax")
    jnp = jax.numpy
    theirs = jnp.arange(64.0, device=jax.devices("cpu")[0])
    ours = xp.ones(64, dtype=xp.float32, device="cpu")
    assert np.asarray(xp.from_dlpack(theirs)).ctypes.data == theirs.unsafe_buffer_pointer()
    assert jnp.from_dlpack(ours).unsafe_buffer_pointer() == np.asarray(ours).ctypes.data


def test_true_is_any_byte_but_zero(device):
    mask = np.array([255, 0, 255], "u1").view(bool)
    assert xp.sum(xp.asarray(mask, device=device)).item() == 2
    assert xp.arange(3, device=device)[xp.asarray(mask, device=device)].tolist() == [0, 2]
    assert xp.asarray(mask).tolist() == [True, False, True]


class Producer:
    """Keeps what a consumer asks for, and the array that NumPy then exports."""

    def __init__(self, source, copies=False):
        self.source, self.copies = source, copies

    def __dlpack__(self, **options):
        self.options = options
        return self.source.__dlpack__(**options | ({"copy": True} if self.copies else {}))


class OldProducer(Producer):
    def __dlpack__(self, stream=None):
        return self.source.__dlpack__()


@pytest.mark.parametrize("copy", [None, False, True])
def test_from_dlpack_tells_the_producer_the_device_and_the_copy_rule(copy):
    source = np.arange(3.0)
    producer = Producer(source)
    for each in (producer, OldProducer(source)):
        x = xp.from_dlpack(each, device=xp.Device("cpu"), copy=copy)
        assert x.tolist() == [0, 1, 2]
        assert np.shares_memory(x, source) == (not copy)
    assert producer.options["dl_device"] == (1, 0)
    assert producer.options.get("copy") is copy


def test_from_dlpack_refuses_a_copy_that_was_forbidden():
    with pytest.raises(ValueError, match="the producer made a copy"):
        xp.from_dlpack(Producer(np.ones(2), copies=True), copy=False)


def test_a_copy_of_a_flipped_array_has_strides_that_pytorch_takes():
    copy = xp.asarray(xp.flip(xp.reshape(xp.arange(6, device="cpu"), (2, 3))), copy=True)
    assert min(np.from_dlpack(copy).strides) > 0


def test_a_scalar_whose_buffer_is_only_its_bytes_is_refused():
    with pytest.raises(TypeError, match="timedelta64"):
        xp.asarray(np.timedelta64(5, "s"))
