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
    silent = xp.custom_gradient(xp.exp, lambda g: None, saves="nothing")
    with pytest.raises(TypeError, match="custom_gradient: a function returned None"):
        xp.value_and_grad(silent)(xp.zeros(1))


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


def test_second_derivatives(device):
    tape = xp.Tape()
    x = tape.leaf(xp.asarray([1.0, 2.0], device=device))
    w = tape.leaf(xp.asarray(3.0, device=device))
    unused = tape.leaf(xp.ones(3, device=device))
    slope = xp.grad(xp.sum(w * x**3), x, create_graph=True)
    assert slope.tolist() == [9, 36]
    gradients = xp.grad(xp.sum(slope), (x, w, unused), retain_graph=True)
    assert [each.tolist() for each in gradients] == [[18, 36], 15, [0, 0, 0]]
    assert xp.grad(slope, x, cotangent=xp.asarray([1.0, 0], device=device)).tolist() == [18, 0]
    with pytest.raises(xp.StateError, match="no backward pass"):
        x.grad  # noqa: B018
    with pytest.raises(xp.StateError, match="input 0 is on no tape"):
        xp.grad(xp.sum(x), x.detach())


def test_a_custom_gradient_at_second_order():
    def curvature(**options):
        sine = xp.custom_gradient(xp.sin, lambda g, x: g * xp.cos(x), **options)
        tape = xp.Tape()
        x = tape.leaf(xp.asarray(1.0))
        return float(xp.grad(xp.grad(sine(x) + x * x, x, create_graph=True), x))

    assert curvature(differentiable=True) == pytest.approx(2 - np.sin(1))
    with pytest.raises(xp.StateError, match="differentiable"):
        curvature()


def test_an_unused_entry_gets_zeros():
    gradients = xp.value_and_grad(lambda x: xp.sum(x[0]))([xp.ones(1), xp.ones(2)])[1]
    assert [each.tolist() for each in gradients] == [[1], [0, 0]]


def test_the_deep_copy_of_a_leaf_is_a_leaf_of_its_own():
    tape = xp.Tape()
    x = tape.leaf(xp.asarray([1.0, 2.0]))
    tape.backward(xp.sum(x))
    c = copy.deepcopy(x)
    tape.backward(xp.sum(c * c))
    assert (x.grad.tolist(), c.grad.tolist()) == ([1, 1], [3, 5])
    tape.backward(xp.sum(copy.deepcopy(2 * x) + copy.copy(x)))
    assert x.grad.tolist() == [4, 4]


def test_an_adjoint_may_not_reset_its_tape():
    tape = xp.Tape()
    resets = xp.custom_gradient(xp.exp, lambda g: tape.reset() or g, saves="nothing")
    with pytest.raises(xp.StateError, match="backward pass is running"):
        tape.backward(resets(tape.leaf(xp.asarray(1.0))))
