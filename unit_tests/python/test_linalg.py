"""The linalg extension, against NumPy."""

import math

import numpy as np
import pytest
import xp_kokkos as xp
from matrices import OF_ANY, assert_close, on_host, random
from xp_kokkos import linalg

INEXACT = ["float32", "float64", "complex64", "complex128"]
# Orders 3, up to 8, and above 8 take different paths, and on a GPU so do those above 32.
ORDERS = [1, 2, 3, 8, 9, 33]
SHAPES = [(n, n) for n in ORDERS] + [(1, 4), (4, 1), (3, 5), (5, 3), (40, 9), (9, 40)]
FACTORISATIONS = ["cholesky", "eig", "eigh", "eigvals", "eigvalsh", "svd", "svdvals", "pinv"]
OF_SQUARES = ["cholesky", "det", "eig", "eigh", "eigvals", "eigvalsh", "inv", "slogdet"]


def parts(result):
    return list(result) if isinstance(result, tuple | list) else [result]


def run(device, name, *operands, **options):
    found = getattr(linalg, name)(*(xp.asarray(x, device=device) for x in operands), **options)
    return tuple(map(on_host, found)) if isinstance(found, tuple) else on_host(found)


def adjoint(x):
    return np.conj(np.swapaxes(x, -1, -2))


def positive_definite(shape, dtype="float64"):
    x = random(shape, dtype)
    return (x @ adjoint(x) / max(shape[-1], 1) + np.eye(shape[-1])).astype(dtype)


def invertible(shape, dtype="float64"):
    """Is well conditioned, and needs pivots."""
    x = random(shape, dtype) / math.sqrt(shape[-1]) + 3 * np.eye(shape[-1])
    return np.roll(x, 1, axis=-1).astype(dtype) / 3


def assert_orthonormal(columns):
    products = adjoint(columns) @ columns
    identity = np.eye(columns.shape[-1], dtype=columns.dtype)
    assert_close(products, np.broadcast_to(identity, products.shape))


def check_qr(device, x, mode="reduced"):
    q, r = run(device, "qr", x, mode=mode)
    assert_orthonormal(q)
    assert not np.tril(r, -1).any()
    assert_close(q @ r, x)
    return q, r


def check_svd(device, x, full_matrices=True):
    u, s, vh = run(device, "svd", x, full_matrices=full_matrices)
    expected = np.linalg.svd(x, full_matrices)
    assert (u.shape, vh.shape) == (expected.U.shape, expected.Vh.shape)
    for values in s, run(device, "svdvals", x):
        assert_close(values, expected.S)
        assert (np.diff(values) <= 0).all()
    assert_orthonormal(u)
    assert_orthonormal(adjoint(vh))
    rank = s.shape[-1]
    assert_close(u[..., :rank] * s[..., None, :] @ vh[..., :rank, :], x)


def check_eigh(device, x):
    values, vectors = run(device, "eigh", x)
    for each in values, run(device, "eigvalsh", x):
        assert_close(each, np.linalg.eigvalsh(x))
        assert (np.diff(each) >= 0).all()
    assert_orthonormal(vectors)
    rebuilt = vectors * values[..., None, :] @ adjoint(vectors)
    assert_close(np.tril(rebuilt, -1), np.tril(x, -1), size=np.abs(values).max())


def check_eig(device, x):
    values, vectors = run(device, "eig", x)
    assert_close(x @ vectors, vectors * values[..., None, :], size=np.abs(x).max())
    assert_close(np.linalg.norm(vectors, axis=-2), np.ones_like(values.real))
    # The values of a defective matrix are sensitive, but their sum is not.
    for each in values, run(device, "eigvals", x):
        trace = np.linalg.trace(x).astype(each.dtype)
        assert_close(each.sum(-1), trace, size=np.abs(x).max())


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("order", ORDERS)
def test_elimination_matches_numpy(device, order, dtype):
    x = invertible((2, 3, order, order), dtype)
    assert_close(run(device, "det", x), np.linalg.det(x))
    assert_close(run(device, "inv", x), np.linalg.inv(x))
    for found, expected in zip(run(device, "slogdet", x), np.linalg.slogdet(x), strict=True):
        assert_close(found, expected, size=1)
    for power in (-3, -1, 0, 1, 2, 5):
        assert_close(run(device, "matrix_power", x, n=power), np.linalg.matrix_power(x, power))
    for matrices in x, x[0, 0], x[:, :1]:
        for shape in (order,), (order, 2), (3, order, 1), (4, 1, 1, order, 2), (order, 0):
            sides = random(shape, dtype)
            assert_close(run(device, "solve", matrices, sides), np.linalg.solve(matrices, sides))


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("order", ORDERS)
def test_cholesky_and_eigh_read_one_triangle(device, order, dtype):
    x = positive_definite((2, 2, order, order), dtype)
    lower = np.where(np.tri(order), x, math.nan)
    assert_close(run(device, "cholesky", lower), np.linalg.cholesky(x))
    upper = run(device, "cholesky", adjoint(lower), upper=True)
    assert_close(upper, np.linalg.cholesky(x, upper=True))
    check_eigh(device, lower)


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("order", ORDERS)
def test_eig_matches_numpy(device, order, dtype):
    x = random((5, order, order), dtype)
    check_eig(device, x)
    expected = np.linalg.eigvals(x)
    for values in run(device, "eig", x)[0], run(device, "eigvals", x):
        assert values.dtype == np.promote_types(dtype, "complex64")
        distances = np.abs(values[:, :, None] - expected[:, None, :])
        assert max(distances.min(1).max(), distances.min(2).max()) < 2000 * np.finfo(dtype).eps


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_qr_and_svd_match_numpy(device, shape, dtype):
    x = random((3, *shape), dtype)
    for mode in "reduced", "complete":
        q, r = check_qr(device, x, mode)
        expected = np.linalg.qr(x, mode)
        assert q.shape == expected.Q.shape
        assert_close(r, expected.R)
        check_svd(device, x, mode == "complete")
    assert_close(run(device, "pinv", x), np.linalg.pinv(x), 5000)
    assert run(device, "matrix_rank", x).tolist() == [min(shape)] * 3


def hard_matrices(order):
    noise = random((12, order, order))
    q, identity = np.linalg.qr(noise).Q, np.eye(order)
    jordan = identity + np.eye(order, k=1)
    grades = np.geomspace(1, 1e-12, order)
    yield "zeros", 0 * noise
    yield "ones", np.ones_like(noise)
    yield "rotations", q
    yield "cycle", np.roll(identity, 1, axis=0)
    yield "rank 1", noise[:, :, :1] * noise[:, :1]
    yield "defective", np.stack([jordan, jordan.T, jordan - identity, *(q @ jordan @ q.mT)])
    # Rounding leaves this double eigenvalue in a block of the Schur form, as if it were complex.
    block = identity.copy()
    block[:2, :2] = [[-1, -1], [1, 1]]
    yield "nilpotent block", block + np.eye(order, k=-2)
    yield "graded", noise * grades * grades[:, None]
    yield "small integers", np.round(random((300, order, order)) / 1.5)
    for size in 0, 1e-200, 1e-160, 1e-16, 1e-8, 1e-3:
        yield f"identity + {size}", identity + size * noise
        yield f"gap of {size}", q * [1 + size, *[1] * (order - 2), 2] @ q.mT
    for size in 1e-300, 1e-150, 1e-89, 1e-60, 1e60, 1e89, 1e150, 1e300:
        yield f"times {size}", size * noise


@pytest.mark.parametrize("check", [check_qr, check_svd, check_eigh, check_eig])
@pytest.mark.parametrize("order", [2, 3, 9])
def test_hard_matrices(device, order, check):
    faults = {}
    for name, x in hard_matrices(order):
        try:
            check(device, x)
        except AssertionError as fault:
            faults[name] = str(fault)
    assert not faults, list(faults)


@pytest.mark.parametrize("spread", [1, 1e-3, 1e-9])
def test_many_small_spectra_are_as_accurate_as_their_condition_allows(device, spread):
    x = np.eye(3) + spread * random((5000, 3, 3))
    expected, vectors = np.linalg.eig(x)
    allowed = 50 * np.finfo(float).eps * np.linalg.cond(vectors) * np.linalg.norm(x, axis=(1, 2))
    for found in run(device, "eigvals", x), run(device, "eig", x)[0]:
        distances = np.abs(found[:, :, None] - expected[:, None])
        assert (np.maximum(distances.min(1), distances.min(2)).max(1) <= allowed).all()


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("size", [1e-300, 1e-150, 1e150, 1e300])
@pytest.mark.parametrize("order", [3, 5, 9])
def test_extreme_scales(device, order, size, dtype):
    x = positive_definite((4, order, order), dtype)
    assert_close(run(device, "cholesky", size * x), math.sqrt(size) * np.linalg.cholesky(x))
    assert_close(run(device, "inv", size * x), np.linalg.inv(x) / size)
    assert_close(run(device, "pinv", size * x), np.linalg.inv(x) / size)
    sign, logarithm = run(device, "slogdet", size * x)
    assert_close(sign, np.ones(4, dtype))
    assert_close(logarithm, np.linalg.slogdet(x).logabsdet + order * math.log(size))
    assert run(device, "matrix_rank", size * x).tolist() == [order] * 4


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("order", [4, 8, 40])
@pytest.mark.parametrize("power", [1, -1])
def test_a_determinant_is_found_though_part_of_its_product_is_out_of_range(
    device, order, dtype, power
):
    size = float(np.finfo(dtype).max) ** (0.6 * power)
    pivots = np.repeat([size, 1 / size], order // 2) * np.linspace(-1, -1.1, order)
    x = np.diag(pivots).astype(dtype)
    expected = np.prod(np.linspace(-1, -1.1, order))
    assert run(device, "det", x) == pytest.approx(expected, 100 * float(np.finfo(dtype).eps))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_determinant_at_the_ends_of_the_range(device, dtype):
    info = np.finfo(dtype)
    for pivots in [info.max], [info.tiny / 4], [info.max, 4], [info.tiny] * 3, [info.max] * 9:
        x = np.diag(np.pad(pivots, (40 - len(pivots), 0), constant_values=1)).astype(dtype)
        with np.errstate(all="ignore"):
            expected = np.prod(np.diag(x))
        np.testing.assert_allclose(run(device, "det", x), expected, 20 * info.eps)


def test_a_result_does_not_depend_on_the_rest_of_its_batch(device):
    x = random((70, 3, 3))
    x[::3] *= 1e200
    x[1::7, 0, 1] *= 1e6
    for name in "eig", "eigvalsh", "svd", "svdvals", "qr":
        together = parts(run(device, name, x))
        for k in 0, 1, 2, 69:
            for whole, alone in zip(together, parts(run(device, name, x[k])), strict=True):
                np.testing.assert_array_equal(whole[k], alone, name)


@pytest.mark.parametrize("order", [3, 4, 9])
@pytest.mark.parametrize("name", OF_SQUARES + OF_ANY)
def test_strides_make_no_difference_and_the_input_is_kept(device, name, order):
    values = positive_definite((4, order, order))
    x = xp.asarray(values, device=device, copy=True)
    for view in x[::2].mT, x[::-1, ::-1, ::-1], xp.broadcast_to(x[0], (2, 2, order, order)):
        expected = parts(run(device, name, on_host(view).copy()))
        for found, each in zip(parts(getattr(linalg, name)(view)), expected, strict=True):
            np.testing.assert_allclose(on_host(found), each, 1e-13, 1e-13)
    np.testing.assert_array_equal(on_host(x), values)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int64"])
@pytest.mark.parametrize("name", [*OF_SQUARES, "matrix_norm", "pinv", "qr", "svd", "svdvals"])
def test_bools_and_integers_count_as_the_default_float(name, dtype):
    x = xp.asarray(np.eye(3, dtype=dtype))
    function = getattr(linalg, name)
    expected = parts(function(xp.astype(x, xp.asarray(1.0).dtype)))
    for found, each in zip(parts(function(x)), expected, strict=True):
        np.testing.assert_array_equal(on_host(found), on_host(each), strict=True)


def test_a_power_of_integers_is_exact(device):
    found = run(device, "matrix_power", np.array([[1, 1], [1, 0]]), n=90)
    assert found[0, 1] == 2880067194370816120
    for power in 2**62, -(2**62):
        assert run(device, "matrix_power", -np.eye(2), n=power).tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("shape", [(0, 3, 3), (0, 9, 9), (0, 0), (2, 0, 0), (3, 0), (2, 0, 3)])
def test_empty_shapes_match_numpy(device, shape):
    x = np.zeros(shape)
    for name in ["qr", "svd", "svdvals", "pinv", "matrix_norm"] + OF_SQUARES * (
        shape[-1] == shape[-2]
    ):
        expected = parts(getattr(np.linalg, name)(x))
        for found, each in zip(parts(run(device, name, x)), expected, strict=True):
            assert found.shape == each.shape, name
            np.testing.assert_array_equal(found, each, name)
    assert_orthonormal(run(device, "qr", x, mode="complete")[0])
    np.testing.assert_array_equal(run(device, "matrix_rank", x), np.zeros(shape[:-2]))


@pytest.mark.parametrize("dtype", INEXACT)
def test_norms_match_numpy(device, dtype):
    x = random((2, 4, 3), dtype)
    for keepdims in False, True:
        for order in "fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf:
            options = {"ord": order, "keepdims": keepdims}
            assert_close(
                run(device, "matrix_norm", x, **options), np.linalg.matrix_norm(x, **options)
            )
            for axis in (0, 2), (-1, 0):
                found = run(device, "norm", x, axis=axis, **options)
                assert_close(found, np.linalg.norm(x, axis=axis, **options))
        for order in None, 0, 1, 2, 3, -1, 0.5, math.inf, -math.inf:
            options = {"ord": order, "axis": 1, "keepdims": keepdims}
            assert_close(run(device, "norm", x, **options), np.linalg.norm(x, **options))
        found = run(device, "norm", x, keepdims=keepdims)
        assert_close(found, np.linalg.norm(x, keepdims=keepdims))


@pytest.mark.parametrize(("order", "norm"), [(1e-150, math.inf), (-1e-150, 0), (1e150, 1)])
def test_an_order_may_lie_beyond_the_range_of_the_dtype(device, order, norm):
    assert run(device, "vector_norm", np.array([1, 0.5], "float32"), ord=order) == norm


@pytest.mark.parametrize("dtype", [*INEXACT, "int64"])
def test_products_and_diagonals_match_numpy(device, dtype):
    x = np.round(4 * random((2, 4, 3), dtype)).astype(dtype)
    for name, operands, options in [
        *((name, [x], {"offset": k}) for name in ("trace", "diagonal") for k in (-5, -1, 0, 2)),
        ("cross", [x, x[0, ::-1]], {}),
        ("outer", [x[0, 0], x[1, :, 0]], {}),
        ("vecdot", [x, x[0]], {"axis": -2}),
        ("matmul", [x, x[0].T], {}),
        ("tensordot", [x, x[0]], {}),
        ("matrix_transpose", [x], {}),
    ]:
        expected = getattr(np.linalg, name)(*operands, **options)
        found = run(device, name, *operands, **options)
        np.testing.assert_array_equal(found, expected, name, strict=True)


@pytest.mark.parametrize("shape", [(3, 3), (5, 3), (3, 9)])
def test_a_tolerance_sets_the_rank(device, shape):
    u, _, vh = np.linalg.svd(random((3, *shape)), full_matrices=False)
    x = u * [1, 1e-3, 0] @ vh
    for rtol in None, 1e-2, 2, np.array([1e-6, 1e-2, 2]), np.array(1e-2):
        ours = xp.asarray(rtol, device=device) if isinstance(rtol, np.ndarray) else rtol
        assert_close(run(device, "pinv", x, rtol=ours), np.linalg.pinv(x, rtol=rtol), 1e5)
        expected = np.linalg.matrix_rank(x, rtol=rtol)
        assert run(device, "matrix_rank", x, rtol=ours).tolist() == expected.tolist()
    assert not run(device, "pinv", 0 * x).any()


def test_results_have_the_fields_of_the_standard():
    x = xp.eye(2)
    assert linalg.eig(x)._fields == linalg.eigh(x)._fields == ("eigenvalues", "eigenvectors")
    for name in "qr", "svd", "slogdet":
        assert getattr(linalg, name)(x)._fields == getattr(np.linalg, name)(np.eye(2))._fields


@pytest.mark.parametrize("dtype", ["float64", "complex64"])
@pytest.mark.parametrize("order", [2, 3, 9])
def test_a_bad_matrix_is_named(device, order, dtype):
    x = positive_definite((2, 3, order, order), dtype)
    for bad in math.nan, math.inf:
        for place in (0, 0), (-1, 0), (-1, -1):
            spoilt = x.copy()
            spoilt[(1, 2, *place)] = bad
            for name in [*FACTORISATIONS, "matrix_rank"]:
                with pytest.raises(ValueError, match=rf"{name}: .*1, 2.* holds a NaN or an inf"):
                    run(device, name, spoilt)
            assert not np.isfinite(run(device, "qr", spoilt)[1][1, 2]).all()
    x[1, 1, -1] = 0
    with pytest.raises(ValueError, match=r"1, 1.* is not positive definite"):
        run(device, "cholesky", x)
    for name, *rest in ["inv"], ["solve", np.ones(order)]:
        with pytest.raises(ValueError, match=rf"{name}: .*1, 1.* is singular"):
            run(device, name, x, *rest)
    sign, logarithm = run(device, "slogdet", x)
    assert (run(device, "det", x)[1, 1], sign[1, 1], logarithm[1, 1]) == (0, 0, -math.inf)


@pytest.mark.parametrize("name", OF_SQUARES + OF_ANY)
def test_a_wrong_shape_is_refused(name):
    for shape in [(), (3,)] + [(2, 3)] * (name in OF_SQUARES):
        with pytest.raises(xp.ShapeError, match=name):
            getattr(linalg, name)(xp.ones(shape))


@pytest.mark.parametrize(
    ("name", "options", "kind", "message"),
    [
        ("qr", {"mode": "r"}, xp.ArgumentError, "mode is 'r'"),
        ("matrix_norm", {"ord": 3}, xp.ArgumentError, "ord is 3"),
        ("matrix_norm", {"ord": "max"}, xp.ArgumentError, "ord is 'max'"),
        ("matrix_norm", {"ord": math.nan}, xp.ArgumentError, "ord is nan"),
        ("matrix_power", {"n": -1}, xp.ArgumentError, "singular"),
        ("pinv", {"rtol": np.ones(3)}, xp.ShapeError, "rtol has shape"),
        ("matrix_rank", {"rtol": np.ones(2, int)}, xp.DTypeError, "rtol"),
        ("norm", {"ord": 1}, ValueError, "one or two axes, not 3"),
        ("norm", {"ord": "fro", "axis": 0}, ValueError, "only for matrices"),
    ],
)
def test_a_wrong_option_is_refused(name, options, kind, message):
    with pytest.raises(kind, match=message):
        getattr(linalg, name)(xp.ones((2, 2, 2), device="cpu"), **options)


@pytest.mark.parametrize("name", [*FACTORISATIONS, "qr", "matrix_rank"])
def test_a_matrix_beyond_lapack_is_refused_at_once(name):
    with pytest.raises(ValueError, match="32-bit"):
        getattr(linalg, name)(xp.broadcast_to(xp.ones(()), (10**6, 10**6)))
