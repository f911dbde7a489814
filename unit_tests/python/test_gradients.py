import copy

import numpy as np
import pytest
import xp_kokkos as xp


def test_a_training_step(device):
    tape = xp.Tape()
    w = xp.full(2, 4.0, device=device, requires_grad=True, tape=tape)
    tape.backward(xp.sum(xp.asarray([1.0, 2.0], device=device) * w**2))
    assert w.grad.tolist() == [8, 16]
    with xp.no_grad():
        w -= w.grad / 8
    tape.reset()
    tape.backward(w * w, xp.asarray([1.0, 10], device=device))
    assert w.grad.tolist() == [6, 40]


def test_value_and_grad():
    value, (da, db) = xp.value_and_grad(lambda x, k: k * xp.sum(x[0] * x[1]))(
        [xp.ones(2), xp.full(1, 3.0)], k=2
    )
    assert (float(value), da.tolist(), db.tolist()) == (12, [6, 6], [4])


def test_custom_gradient():
    for library, device in [(np, "cpu"), (xp, xp.default_device())]:
        sine = xp.custom_gradient(library.sin, lambda g, x, cos=library.cos: g * cos(x))
        slope = xp.value_and_grad(lambda x, sine=sine: xp.sum(sine(2 * x)))
        assert slope(xp.zeros(1, device=device))[1].tolist() == [2]
    broken = xp.custom_gradient(xp.exp, lambda g: 1 / 0, saves="nothing")
    with pytest.raises(ZeroDivisionError):
        xp.value_and_grad(broken)(xp.zeros(1))


def test_a_gradient_is_not_lost_to_another_library():
    tape = xp.Tape()
    x = xp.from_numpy(np.ones(2, int), xp.float32, True, tape)
    for export in (np.asarray, np.from_dlpack, memoryview):
        with pytest.raises(BufferError, match="detach"):
            export(x)
    assert copy.deepcopy(x).requires_grad
    assert np.asarray(x.detach().to_device("cpu")).dtype == np.float32
    del tape
    assert not x.requires_grad
