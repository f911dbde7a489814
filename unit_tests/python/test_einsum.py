"""einsum, and the functions of one number that PyTorch's models need beside it."""

import math

import numpy as np
import pytest
import xp_kokkos as xp

DTYPES = ["int8", "int32", "int64", "float32", "float64", "complex64", "complex128"]


def on_host(x):
    return np.asarray(x.to_device("cpu"))


def random_equation(rng, extents):
    """Returns subscripts, and the labels of each operand's axes. Digits stand for an ellipsis."""
    letters = [label for label in extents if label.isalpha()]
    terms, labels = [], []
    for _ in range(rng.integers(1, 5)):
        own = "".join(rng.choice(letters, rng.integers(0, 4)))
        place = rng.integers(0, len(own) + 1)
        has_ellipsis = rng.random() < 0.3
        terms.append(own[:place] + "..." * has_ellipsis + own[place:])
        labels.append(own[:place] + "10"[rng.integers(0, 3) :] * has_ellipsis + own[place:])
    equation = ",".join(terms)
    if rng.random() < 0.7:
        kept = [label for label in letters if label in equation and rng.random() < 0.5]
        equation += " -> " + "".join(rng.permutation(kept + ["..."] * ("..." in equation)))
    return equation, labels


def random_operand(rng, shape, dtype):
    """Small integers make every product exact, whatever the order of its sums."""
    real, imaginary = rng.integers(-3, 4, (2, *shape))
    return np.asarray(real + 1j * imaginary if dtype.startswith("complex") else real, dtype)


@pytest.mark.parametrize("dtype", DTYPES)
def test_random_equations_match_numpy(device, dtype):
    rng = np.random.default_rng(DTYPES.index(dtype))
    for _ in range(300):
        sizes = rng.choice(5, 7, p=[0.04, 0.16, 0.3, 0.3, 0.2]).tolist()
        extents = dict(zip("abcAZ01", sizes, strict=True))
        equation, labels = random_equation(rng, extents)
        operands = []
        for own in labels:
            broadcast = {label: 1 if rng.random() < 0.15 else n for label, n in extents.items()}
            operands.append(random_operand(rng, [broadcast[label] for label in own], dtype))
        found = xp.einsum(equation, *(xp.asarray(each, device=device) for each in operands))
        np.testing.assert_array_equal(
            on_host(found), np.einsum(equation, *operands), equation, strict=True
        )


@pytest.mark.parametrize("seed", range(40))
def test_a_program_and_its_gradient_run_at_any_size(device, seed):
    rng = np.random.default_rng(seed)
    extents = {"a": "n", "b": "m", "c": 3, "d": 1, "0": 2, "1": "n"}
    equation, labels = random_equation(rng, extents)

    def with_gradient(first, *rest):
        tape = xp.Tape()
        first = tape.leaf(first)
        result = xp.einsum(equation, first, *rest)
        return result, xp.grad(xp.sum(result * result), first)

    inputs = [xp.Input(xp.float64, tuple(extents[label] for label in own)) for own in labels]
    program = xp.capture(with_gradient, inputs)
    for sizes in ({"n": 5, "m": 4}, {"n": 1, "m": 2}, {"n": 3, "m": 0}):
        shapes = [[sizes.get(extents[label], extents[label]) for label in own] for own in labels]
        operands = [random_operand(rng, shape, "float64") for shape in shapes]
        result, gradient = program(*(xp.asarray(each, device=device) for each in operands))
        expected = np.einsum(equation, *operands)
        np.testing.assert_array_equal(on_host(result), expected, equation, strict=True)
        # The result is linear in its first operand, which gives the exact slope in any direction.
        direction = random_operand(rng, shapes[0], "float64")
        slope = 2 * np.sum(expected * np.einsum(equation, direction, *operands[1:]))
        assert np.sum(on_host(gradient) * direction) == slope, equation


@pytest.mark.parametrize(
    ("first", "second"),
    [("int8", "int64"), ("float32", "float64"), ("float64", "complex64"), ("bool", "int32")],
)
def test_operands_are_promoted(first, second):
    a, b = np.ones((2, 3), first), np.ones(3, second)
    found = xp.einsum("ij,j", xp.asarray(a), xp.asarray(b))
    np.testing.assert_array_equal(on_host(found), np.einsum("ij,j", a, b), strict=True)


def test_an_ellipsis_that_the_output_lacks_is_summed():
    assert xp.einsum("...i->i", xp.ones((2, 4, 3))).tolist() == [8, 8, 8]


@pytest.mark.parametrize("equation", ["ij", "ij->ji", "ii->i", "ij,->ij"])
def test_the_result_shares_no_memory_with_an_operand(equation):
    x = xp.ones((2, 2))
    xp.einsum(equation, x, *[xp.ones(())] * equation.count(","))[...] = 5
    assert x.tolist() == [[1, 1], [1, 1]]


@pytest.mark.parametrize(
    ("equation", "shapes", "kind", "message"),
    [
        ("", [], xp.ArgumentError, "from 1 to 12 operands, but there are 0"),
        (",".join("i" * 13), [(2,)] * 13, xp.ArgumentError, "but there are 13"),
        ("i,j", [(2,)], xp.ArgumentError, "for 2 operands, but there are 1"),
        ("i1", [(2, 2)], xp.ArgumentError, "letters and at most one '...', but include '1'"),
        ("...i...", [(2,)], xp.ArgumentError, "at most one '...'"),
        ("i..", [(2,)], xp.ArgumentError, "at most one '...'"),
        ("i->i->i", [(2,)], xp.ArgumentError, "subscripts are letters"),
        ("i->ii", [(2,)], xp.ArgumentError, "subscript 'i' must appear once"),
        ("i->j", [(2,)], xp.ArgumentError, "subscript 'j' must appear once there, and in some"),
        ("ij", [(2,)], xp.ShapeError, "'ij' do not fit operand 0"),
        ("i,j", [(2,), (2, 2)], xp.ShapeError, "'j' do not fit operand 1"),
        ("...ij", [(2,)], xp.ShapeError, "do not fit operand 0"),
        ("i,i", [(2,), (3,)], xp.ShapeError, "'i' has the extents 2 and 3"),
        ("ii", [(1, 3)], xp.ShapeError, "'i' has the extents 1 and 3"),
        ("...,...", [(2,), (3,)], xp.ShapeError, "'...' has the extents 2 and 3"),
    ],
)
def test_a_wrong_equation_is_refused(equation, shapes, kind, message):
    with pytest.raises(kind, match=message):
        xp.einsum(equation, *map(xp.ones, shapes))


def test_bools_and_sizes_that_may_differ_are_refused():
    with pytest.raises(xp.DTypeError, match="must not all hold bool"):
        xp.einsum("i", xp.ones(2, dtype=xp.bool))
    inputs = [xp.Input(xp.float64, (name,)) for name in "nm"]
    with pytest.raises(xp.ShapeError, match="the extents n and m"):
        xp.capture(lambda a, b: xp.einsum("i,i", a, b), inputs)


def bell(x):
    return 2 / math.sqrt(math.pi) * math.exp(-x * x)


def softplus(x):
    return max(x, 0) + math.log1p(math.exp(-abs(x)))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("function", "exact", "slope"),
    [
        (xp.erf, math.erf, bell),
        (xp.erfc, math.erfc, lambda x: -bell(x)),
        (xp.softplus, softplus, lambda x: math.exp(-softplus(-x))),
    ],
    ids=["erf", "erfc", "softplus"],
)
def test_a_function_and_its_slope_keep_their_digits_in_the_tails(
    device, function, exact, slope, dtype
):
    sizes = np.concatenate([np.linspace(0, 30, 1201), np.geomspace(1e-30, 1e30, 241)])
    x = np.concatenate([sizes, -sizes]).astype(dtype)
    tape = xp.Tape()
    leaf = tape.leaf(xp.asarray(x, device=device))
    found, limits = function(leaf), np.finfo(dtype)
    # The rounding of x * x grows in the exponential that gives the slope of erf.
    for ours, reference, roundings in (found, exact, 8), (xp.grad(xp.sum(found), leaf), slope, 800):
        assert ours.dtype == getattr(xp, dtype)
        expected = list(map(reference, x.tolist()))
        np.testing.assert_allclose(
            ours.tolist(), expected, rtol=roundings * limits.eps, atol=limits.tiny
        )


@pytest.mark.parametrize(
    ("function", "limits"), [(xp.erf, [-1, 1]), (xp.erfc, [2, 0]), (xp.softplus, [0, math.inf])]
)
def test_a_function_has_its_limits_and_keeps_nan(device, function, limits):
    found = function(xp.asarray([-math.inf, math.inf, math.nan], device=device))
    np.testing.assert_array_equal(on_host(found), [*limits, math.nan])


@pytest.mark.parametrize("function", [xp.erf, xp.erfc, xp.softplus])
def test_a_function_refuses_complex_numbers(function):
    with pytest.raises(xp.DTypeError):
        function(xp.asarray([1j]))
