"""The fft extension, against NumPy and the sum that defines it."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xp_kokkos as xp
from xp_kokkos import fft

try:
    fft.fft(xp.ones(2, device="cpu"))
except xp.StateError as missing:
    pytest.skip(str(missing), allow_module_level=True)

ALONG_ONE = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
ALONG_SEVERAL = ["fftn", "ifftn", "rfftn", "irfftn"]
TRANSFORMS = ALONG_ONE + ALONG_SEVERAL
OF_REALS = ["rfft", "ihfft", "rfftn"]
TO_REALS = ["irfft", "hfft", "irfftn"]


def on_host(x):
    return np.asarray(x.detach().to_device("cpu"))


def random(shape, dtype="float64", seed=0):
    real, imaginary = np.random.default_rng([seed, *shape]).normal(size=(2, *shape))
    return np.asarray(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real, dtype)


def input_for(name, shape, precision="float64", seed=0):
    dtype = precision if name in OF_REALS else np.promote_types(precision, "complex64")
    return random(shape, dtype, seed)


def assert_close(found, expected):
    tolerance = 50 * float(np.finfo(expected.dtype).eps) * float(np.abs(expected).max(initial=0))
    np.testing.assert_allclose(on_host(found), expected, 0, tolerance, False, strict=True)


def check(device, name, x, **options):
    ours = xp.asarray(x, device=device, copy=True)
    assert_close(getattr(fft, name)(ours, **options), getattr(np.fft, name)(x, **options))
    np.testing.assert_array_equal(on_host(ours), x)


@pytest.mark.parametrize("n", [1, 2, 7, 12])
def test_the_transform_is_the_sum_that_defines_it(device, n):
    x = random((n,), "complex128")
    waves = np.exp(-2j * np.pi * (np.outer(range(n), range(n)) % n) / n)
    assert_close(fft.fft(xp.asarray(x, device=device)), waves @ x)


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize("name", ALONG_ONE)
def test_one_axis_matches_numpy(device, name, precision):
    x = input_for(name, (5, 6, 7), precision)
    for axis in 0, 1, -1:
        for n in None, 1, 2, 3, 6, 13:
            for norm in "backward", "ortho", "forward":
                check(device, name, x, n=n, axis=axis, norm=norm)


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize("name", ALONG_SEVERAL)
def test_several_axes_match_numpy(device, name, precision):
    x = input_for(name, (3, 4, 5, 2, 3), precision)
    for norm in "backward", "ortho", "forward":
        check(device, name, x, norm=norm)
    for axes in (1,), (0, 2), (2, 0), (-1, 1, 0), (3, 1, 0, 2):
        check(device, name, x, axes=axes)
        for s in (1, 1, 1, 1), (2, 7, 4, 3), (-1, 3, -1, 6):
            check(device, name, x, s=s[: len(axes)], axes=axes)
    found = getattr(fft, name)(xp.asarray(x, device=device), s=(4, 5))
    assert_close(found, getattr(np.fft, name)(x, s=(4, 5), axes=(-2, -1)))


# Lines go in groups, which may be short or interleaved, and long ones go alone and without a copy.
@pytest.mark.parametrize("shape", [(131, 67), (2, 4099), (4096, 3), (129, 3, 17)], ids=str)
@pytest.mark.parametrize("name", TRANSFORMS)
def test_long_and_many_lines(device, name, shape):
    for precision in "float32", "float64":
        x = input_for(name, shape, precision)
        for options in [{"axis": 0}, {"axis": 1}] if name in ALONG_ONE else [{}]:
            check(device, name, x, **options)


@pytest.mark.parametrize("name", TRANSFORMS)
def test_strides_make_no_difference(device, name):
    x = xp.asarray(input_for(name, (6, 1030), "float32"), device=device)
    views = x.T, x[::-1, ::-3], x[1, 1:], x[:, 1:], xp.broadcast_to(x[:, :1], (3, 6, 4))
    for view in views:
        assert_close(getattr(fft, name)(view), getattr(np.fft, name)(on_host(view)))


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float32", "float64"])
@pytest.mark.parametrize("name", TRANSFORMS)
def test_any_real_dtype_is_taken(name, dtype):
    x = (random((3, 4)) > 0).astype(dtype)
    precision = dtype if dtype.startswith("float") else xp.asarray(1.0).dtype.name
    expected = getattr(np.fft, name)(x.astype("float64"))
    result = precision if name in TO_REALS else np.promote_types(precision, "complex64")
    assert_close(getattr(fft, name)(xp.asarray(x)), expected.astype(result))


@pytest.mark.parametrize("name", ALONG_ONE)
def test_empty_arrays(device, name):
    check(device, name, input_for(name, (0, 4)))
    padded = getattr(fft, name)(xp.zeros((2, 0), device=device), n=4)
    assert padded.shape == (2, 3 if name in OF_REALS else 4)
    assert not on_host(padded).any()
    with pytest.raises(ValueError, match=f"{name}: .* points along an axis, not 0"):
        getattr(fft, name)(xp.zeros((2, 0), device=device))


@pytest.mark.parametrize("bad", [math.nan, math.inf])
@pytest.mark.parametrize("name", ALONG_ONE)
def test_a_bad_number_spoils_only_its_own_line(device, name, bad):
    x = input_for(name, (8, 67))
    expected = getattr(np.fft, name)(x, axis=0)
    x[1, 5] = bad
    found = getattr(fft, name)(xp.asarray(x, device=device), axis=0)
    assert not np.isfinite(on_host(found[:, 5])).all()
    assert_close(found[:, 6:], expected[:, 6:])
    assert_close(found[:, :5], expected[:, :5])


def test_threads_share_more_plans_than_are_kept(device):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda n: check(device, "rfft", random((3, n))), [*range(1, 50)] * 2))


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies_match_numpy(device, name):
    for n in 1, 2, 7, 8:
        for d in 1, 0.3, -2:
            for dtype in "float32", "float64":
                found = getattr(fft, name)(n, d=d, dtype=getattr(xp, dtype), device=device)
                assert found.device == device
                assert_close(found, getattr(np.fft, name)(n, d).astype(dtype))
    for n, d in (0, 1), (-1, 1), (4, 0):
        with pytest.raises(ValueError, match=name):
            getattr(fft, name)(n, d=d)
    with pytest.raises(xp.DTypeError, match=name):
        getattr(fft, name)(4, dtype=xp.int32)


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies_follow_the_length_of_the_box(device, name):
    tape = xp.Tape()
    length = tape.leaf(xp.asarray(2.0, dtype=xp.float64, device=device))
    waves = getattr(fft, name)(4, d=length / 4, dtype=xp.float64)
    expected = getattr(np.fft, name)(4, 0.5)
    assert waves.device == device
    assert_close(waves, expected)
    assert float(xp.grad(xp.sum(waves**2), length)) == pytest.approx(-np.sum(expected**2))
    for d in np.float32(0.5), np.array(0.5):
        assert_close(getattr(fft, name)(4, d=d, dtype=xp.float64), expected)
    with pytest.raises(xp.ShapeError, match="d must be one number"):
        getattr(fft, name)(4, d=xp.ones(3))
    for d in 1j, xp.asarray(1j):
        with pytest.raises(xp.Error, match=name):
            getattr(fft, name)(4, d=d)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("length", [4096, 4099])
@pytest.mark.parametrize("start", [0, 1])
def test_long_lines_at_every_alignment(dtype, length, start):
    whole = random((3, length + start), dtype)
    for x in whole[:, start:], whole[1, start:], whole[::-1, start:]:
        half = np.fft.rfft(x)
        assert_close(fft.rfft(x), half)
        assert_close(fft.irfft(half, n=length), x)
        assert_close(fft.fftn(half), np.fft.fftn(half))


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
def test_shifts_match_numpy(device, name):
    for shape in (4, 5, 1), (3, 0, 2):
        x = np.arange(math.prod(shape)).reshape(shape)
        for axes in None, 0, -2, (1, 0):
            found = getattr(fft, name)(xp.asarray(x, device=device), axes=axes)
            expected = getattr(np.fft, name)(x, axes)
            np.testing.assert_array_equal(on_host(found), expected, strict=True)


@pytest.mark.parametrize(
    ("name", "options", "kind", "message"),
    [
        ("fft", {"n": 0}, ValueError, "not 0"),
        ("irfft", {"n": -1}, ValueError, "not -1"),
        ("fft", {"n": 2**40}, ValueError, r"2\^30"),
        ("ifft", {"axis": 2}, xp.AxisError, "axis"),
        ("hfft", {"norm": "unit"}, ValueError, "norm is 'unit'"),
        ("fftn", {"axes": (0, -2)}, ValueError, "axes"),
        ("fftn", {"s": (2, 2), "axes": (0,)}, xp.ShapeError, "one entry for each"),
        ("ifftn", {"s": (2, 2, 2)}, xp.ShapeError, "one entry for each"),
        ("fftn", {"s": (2, -2)}, ValueError, "-2"),
        ("irfftn", {"axes": ()}, xp.ShapeError, "no axis"),
        *((name, {}, xp.DTypeError, "must be real") for name in OF_REALS),
    ],
)
def test_a_mistake_is_refused(name, options, kind, message):
    with pytest.raises(kind, match=f"{name}: .*{message}"):
        getattr(fft, name)(xp.ones((2, 3), dtype=xp.complex64), **options)


def gradient(function, x):
    tape = xp.Tape()
    leaf = tape.leaf(x)
    return xp.grad(function(leaf), leaf)


def loss_of(library, name, options):
    """The constant makes the result depend on the phases too."""
    return lambda x: library.sum(abs(getattr(library.fft, name)(x, **options) + (1 + 2j)) ** 3)


def options_for(name):
    if name in ALONG_ONE:
        return [{}, {"n": 5, "axis": 0, "norm": "ortho"}, {"n": 2, "norm": "forward"}, {"n": 1}]
    return [{}, {"axes": (1, 0), "norm": "ortho"}, {"s": (2, 7), "axes": (0, 1), "norm": "forward"}]


def assert_slopes(slopes, function, x):
    step = 1e-6 * random(x.shape, x.dtype, seed=1)
    change = (function(x + step) - function(x - step)) / 2
    assert slopes.dtype == x.dtype
    assert np.vdot(slopes, step).real == pytest.approx(change, 1e-6)


@pytest.mark.parametrize("name", TRANSFORMS)
def test_two_derivatives_match_differences(device, name):
    for options in options_for(name):
        loss = loss_of(xp, name, options)
        for x in input_for(name, (3, 4)), random((4, 5)):
            tape = xp.Tape()
            leaf = tape.leaf(xp.asarray(x, device=device))
            slopes = xp.grad(loss(leaf), leaf, create_graph=True)
            assert_slopes(on_host(slopes), loss_of(np, name, options), x)
            assert_slopes(
                on_host(xp.grad(xp.sum(abs(slopes) ** 2), leaf)),
                lambda x, f=loss: (abs(on_host(gradient(f, xp.asarray(x)))) ** 2).sum(),
                x,
            )


@pytest.mark.parametrize("name", [*TRANSFORMS, "fftshift", "ifftshift"])
def test_a_saved_program_and_its_gradient_run_at_any_size(device, tmp_path, name):
    inputs = [xp.Input(xp.float64 if name in OF_REALS else xp.complex128, ("m", "n"))]
    for options in options_for(name) if name in TRANSFORMS else [{}]:
        ours, theirs = loss_of(xp, name, options), loss_of(np, name, options)
        xp.capture(lambda x, f=ours: (f(x), gradient(f, x)), inputs).save(tmp_path / "f.xp")
        program = xp.Program.load(tmp_path / "f.xp")
        for shape in (2, 2), (3, 4), (6, 9):
            x = input_for(name, shape)
            value, slopes = map(on_host, program(xp.asarray(x, device=device)))
            assert value == pytest.approx(theirs(x), 1e-12)
            assert_slopes(slopes, theirs, x)


@pytest.mark.parametrize("name", ["fft", "irfft"])
@pytest.mark.parametrize("length", [lambda n: n, lambda n: n // 2, lambda n: 3 * n // 2])
def test_a_program_takes_a_length_that_is_a_formula(device, name, length):
    program = xp.capture(
        lambda x: getattr(fft, name)(x, n=length(x.shape[1])), [xp.Input(xp.complex128, ("m", "n"))]
    )
    for x in random((2, 2), "complex128"), random((3, 7), "complex128"):
        expected = getattr(np.fft, name)(x, n=length(x.shape[1]))
        assert_close(program(xp.asarray(x, device=device)), expected)


def test_a_program_differentiates_a_signal_of_any_length(device):
    def derivative(x):
        n = x.shape[0]
        waves = fft.rfftfreq(n, dtype=xp.float64)
        return fft.irfft(2j * math.pi * waves * fft.rfft(x), n=n)

    program = xp.capture(derivative, [xp.Input(xp.float64, ("n",))])
    for n in 5, 8:
        phases = 2 * np.pi * np.arange(n) / n
        assert_close(
            program(xp.asarray(np.sin(phases), device=device)), 2 * np.pi / n * np.cos(phases)
        )
    with pytest.raises(ValueError, match="not 0"):
        program(xp.zeros(0, dtype=xp.float64, device=device))
