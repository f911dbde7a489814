// Every gradient against central differences, up to the third order, and then as a program.
// reference_test.py fails unless each public function is called in a row here, or listed below as
// having no gradient.
//
// No gradient: all any arange argmax argmin argsort as_view bitwise_and bitwise_invert
// bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor broadcast_shapes can_cast
// count_nonzero empty empty_like equal eye finfo from_dlpack full full_like greater greater_equal
// iinfo isdtype isfinite isin isinf isnan less less_equal linspace logical_and logical_not
// logical_or logical_xor nextafter nonzero not_equal ones ones_like result_type searchsorted
// signbit zeros zeros_like
// default_float default_int default_precision empty_strided itemsize load logspace make_graph
// memory_usage rand randint randn randperm range release_cached_memory rows_by_length save
// set_default_precision to_string rand_like randint_like randn_like to_dlpack to_dlpack_unversioned
// map matrix_rank
// In tape_test.cpp: custom_gradient detach tensor value_and_grad
// In grad_test.cpp: grad
// In program/: capture

#include <complex>
#include <string_view>
#include <vector>

#include "support/differences.hpp"
#include "xp/sparse.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using In = const std::vector<Array>&;
using xp::ellipsis;
using xp::newaxis;
using xp::slice;

// The inputs lie in (0.1, 0.9).
#define ROW(shapes, ...)                                                     \
  Row {                                                                      \
    #__VA_ARGS__, {SHAPES shapes}, [](In x) -> Array { return __VA_ARGS__; } \
  }
#define SHAPES(...) __VA_ARGS__
#define UNARY(name) ROW(({2, 3}), xp::name(x[0]))
#define SIGNED(name) ROW(({3, 7}), xp::name(6 * x[0] - 3))
#define BINARY(name)                              \
  ROW(({2, 1, 3}, {4, 1}), xp::name(x[0], x[1])), \
      ROW(({3}), xp::name(x[0], 0.45) + xp::name(0.55, x[0]))
// Statements on y, which starts as a copy of x[0].
#define IN_PLACE(shapes, ...)                          \
  Row {                                                \
    #__VA_ARGS__, {SHAPES shapes}, [](In x) -> Array { \
      const Array y = x[0] * 1;                        \
      __VA_ARGS__;                                     \
      return y * y;                                    \
    }                                                  \
  }

constexpr xp::IndexOptions padded{xp::Indices::skip_negative};
Array ids() { return ints({2, 0, -1, 2, 0}); }
Array sorted_ids() { return ints({0, 0, 2, 2, 2}); }
Array mask() { return bools({1, 0, 1}); }
Array offsets() { return ints({0, 2, 2, 5}); }
xp::SparsePlan graph() { return {offsets(), ints({1, 3, 0, 1, 1})}; }
Array zero_some(const Array& x) {
  return x - xp::where(array_of(xp::bool_, {3, 3}, {0, 0, 0, 0, 1, 0, 1, 0, 1}),
                       xp::round(x * 1000) / 1000, 0);
}
Array invertible(const Array& x) { return x + 2 * xp::eye(3, 3); }

Array complex_of(In x, int first = 0) { return x[first] + std::complex(0.0, 1.0) * x[first + 1]; }
Array parts(const Array& z) { return xp::real(z) + 2 * xp::imag(z); }
Array adjoint(const Array& z) { return xp::conj(xp::matrix_transpose(z)); }
// The diagonal keeps eigenvalues and singular values apart, and away from 0.
Array separated(const Array& x) {
  const xp::Size rows = x.symbolic_extent(-2);
  const xp::Size columns = x.symbolic_extent(-1);
  return x + xp::eye(rows, columns) * (2 * xp::arange(columns) + 2);
}
Array definite(const Array& x) { return separated(xp::matmul(x, adjoint(x))); }
// These do not depend on the signs or phases of the vectors.
Array projections(const xp::linalg::EigResult& found) {
  const Array& v = found.eigenvectors;
  return parts(xp::matmul(v * xp::sin(found.eigenvalues)(ellipsis, newaxis, slice()), adjoint(v)));
}
Array projections(const xp::linalg::SvdResult& found) {
  const xp::Size rank = found.s.symbolic_extent(-1);
  return parts(
      xp::matmul(found.u(ellipsis, slice(rank)) * xp::sin(found.s)(ellipsis, newaxis, slice()),
                 found.vh(ellipsis, slice(rank), slice())));
}
Array both(const xp::linalg::QrResult& found) {
  return parts(xp::concat({found.q, found.r}, {std::nullopt}));
}
Array both(const xp::linalg::SlogdetResult& found) { return parts(found.sign) * found.logabsdet; }
Array knots() { return doubles({0, 0.25, 0.3, 0.7, 1}); }

xp::NeighbourGraph atoms(const Array& x, const xp::NeighbourOptions& options = {}) {
  return xp::NeighbourGraph::from_pairs(x, ints({2, 0, 1, 0}), ints({0, 1, 1, 2}), options);
}

std::vector<Row> elementwise_rows() {
  return {
      SIGNED(abs),
      UNARY(acos),
      ROW(({4}), xp::acosh(x[0] + 1)),
      UNARY(asin),
      SIGNED(asinh),
      SIGNED(atan),
      UNARY(atanh),
      SIGNED(ceil),
      UNARY(conj),
      SIGNED(cos),
      SIGNED(cosh),
      SIGNED(exp),
      SIGNED(expm1),
      SIGNED(floor),
      UNARY(imag),
      UNARY(log),
      UNARY(log10),
      UNARY(log1p),
      UNARY(log2),
      UNARY(negative),
      UNARY(positive),
      UNARY(real),
      UNARY(reciprocal),
      SIGNED(round),
      SIGNED(sign),
      SIGNED(sin),
      SIGNED(sinh),
      UNARY(sqrt),
      SIGNED(square),
      UNARY(tan),
      SIGNED(tanh),
      SIGNED(trunc),
      SIGNED(sigmoid),
      SIGNED(silu),
      SIGNED(gelu),
      SIGNED(softplus),
      SIGNED(erf),
      SIGNED(erfc),
      ROW(({3, 7}), xp::gelu(6 * x[0] - 3, {.approximate = true})),
      BINARY(add),
      BINARY(atan2),
      BINARY(divide),
      BINARY(floor_divide),
      BINARY(hypot),
      BINARY(logaddexp),
      BINARY(maximum),
      BINARY(minimum),
      BINARY(multiply),
      BINARY(pow),
      BINARY(remainder),
      BINARY(subtract),
      ROW(({5}, {5}), xp::copysign(x[0] - 0.5, x[1] - 0.5)),
      ROW(({5}), xp::pow(x[0] - 0.5, 2) + xp::pow(x[0] - 0.5, 3) + x[0] * ints({1, 2, 3, 4, 5})),
      ROW(({4, 5}, {5}, {4, 1}), xp::clip(x[0], {.min = x[1] - 0.2, .max = x[2] + 0.1})),
      ROW(({2, 3}, {3}), xp::where(mask(), x[0], x[1]))};
}

std::vector<Row> shaping_rows() {
  return {ROW(({2, 3}), xp::asarray(x[0]) * xp::astype<double>(x[0]) * xp::as_tensor(x[0])),
          ROW(({2, 3}), xp::reshape(xp::matrix_transpose(x[0]), {6}) * xp::reshape(x[0], {-1})),
          ROW(({2, 1, 3}), xp::squeeze(x[0], 1) * xp::expand_dims(x[0](0, 0), 0)),
          ROW(({3, 1}), xp::broadcast_to(x[0], {2, 3, 4})),
          ROW(({3, 1}, {4}), xp::stack(xp::broadcast_arrays(x[0], x[1]), {.axis = 1})),
          ROW(({2, 3, 2}), xp::permute_dims(x[0], {2, 0, 1}) * xp::moveaxis(x[0], 1, -1) *
                               xp::swapaxes(xp::flip(x[0]), 1, 2)),
          ROW(({3, 2}), xp::unstack(x[0])[2] * xp::take_first_n(x[0], 0, 2)),
          ROW(({6}), xp::as_strided(x[0] * 1, {3, 3}, {1, 1}, 1)),
          ROW(({2, 3}, {2, 1}), xp::concat({x[0], x[1], x[0]}, {.axis = 1})),
          ROW(({3}), xp::repeat(x[0], ints({2, 0, 3})) * xp::repeat(x[0], 2)(slice(5))),
          ROW(({2, 3}), xp::tile(xp::roll(x[0], 1), {2, 1, 2})),
          ROW(({2, 3, 3}), xp::tril(x[0]) + 2 * xp::triu(x[0], {.k = 1})),
          ROW(({2}, {3}), xp::stack(xp::meshgrid(x[0], x[1]))),
          ROW(({4, 5}), x[0](slice({}, {}, -2), newaxis, slice(1, 4))),
          ROW(({3, 2, 3}), x[0](ids(), slice(), sorted_ids())),
          ROW(({2, 3}), xp::getitem(x[0], std::vector<xp::Subscript>{ellipsis, mask()})),
          ROW(({2, 5}), xp::sort(x[0], {.descending = true})),
          ROW(({5}), xp::unique_values(x[0]) * xp::unique_all(x[0]).values +
                         xp::unique_counts(x[0]).values * xp::unique_inverse(x[0]).values),
          ROW(({2, 0}, {2, 2}),
              xp::concat({xp::exp(x[0]), x[1]}, {.axis = 1}) + xp::sum(xp::diff(x[1], {.n = 3})))};
}

std::vector<Row> reduction_rows() {
  return {ROW(({2, 3, 4}), xp::sum(x[0], {.axis = {0, 2}}) + xp::sum(x[0])),
          ROW(({2, 3}), xp::prod(x[0], {.axis = 1, .keepdims = true})),
          ROW(({2, 3, 2}), xp::max(x[0], {.axis = 1}) * xp::min(x[0])),
          ROW(({3, 4}), xp::mean(x[0], {.axis = 0}) +
                            xp::var(x[0], {.axis = 0, .correction = 1}) * xp::std(x[0])),
          ROW(({3, 4}), xp::cumulative_sum(x[0], {.axis = 0, .include_initial = true})),
          ROW(({3, 4}), xp::cumulative_prod(x[0], {.axis = 1, .include_initial = true})),
          ROW(({3, 3}), xp::prod(zero_some(x[0]), {.axis = 1}) +
                            xp::cumulative_prod(zero_some(x[0]), {.axis = 1})),
          ROW(({2, 4}, {2, 1}), xp::diff(x[0], {.n = 2, .prepend = x[1]}))};
}

std::vector<Row> indexed_rows() {
  return {
    ROW(({3, 2}), xp::take(x[0], ids(), 0) * xp::take(x[0], ids(), 0, padded)),
        ROW(({2, 3}), xp::take(x[0], xp::IndexPlan(ids(), 3, padded), 1)),
        ROW(({3, 1}), xp::take(xp::broadcast_to(x[0], {3, 2}), ids(), 0)),
        ROW(({2, 1, 3}),
            xp::take_along_axis(x[0], array_of(xp::int64, {1, 2, 2}, {2, 0, -1, 1}), 2)),
        ROW(({2, 3}, {2, 5}), xp::scatter_sum(x[0], 1, ids(), x[1], padded)),
        ROW(({5}),
            xp::bincount(ids(), x[0], {.minlength = 4, .indices = xp::Indices::skip_negative})),
        ROW(({5, 2}), xp::segment_sum(x[0], ids(), 3) +
                          xp::segment_sum(x[0], xp::IndexPlan(sorted_ids(), 3))),
        ROW(({5, 2}), xp::segment_mean(x[0], ids(), 3, padded)),
        ROW(({5, 2}), xp::segment_max(x[0], ids(), 3, padded)(slice({}, {}, 2))),
        ROW(({5, 2}), xp::segment_softmax(x[0], ids(), 3, padded) +
                          xp::segment_softmax(x[0], sorted_ids(), 3)),
        ROW(({5, 2}, {2}, {5}, {3}),
            xp::segment_softmax(x[0], ids(), 3,
                                {xp::Indices::skip_negative, false, x[1], x[2], x[3]})),
        ROW(({5, 2, 2}, {}, {5, 2, 2}, {3, 2, 2}),
            xp::segment_softmax(x[0], sorted_ids(), 3,
                                {.scale = x[1], .weights = x[2], .denominator = x[3]})),
        IN_PLACE(({3, 2}, {5, 2}, {}), xp::add_at(y, ids(), x[1], padded);
                 xp::add_at(y, ids(), x[2])),
        IN_PLACE(({3, 2}, {5, 2}), xp::maximum_at(y, ids(), x[1], padded)),
        IN_PLACE(({3, 2}, {5, 2}), xp::minimum_at(y, ids(), x[1]);
                 xp::minimum_at(y, ints({1}), 0.5)),
        IN_PLACE(({3, 2}, {2, 2}), xp::setitem_at(y, mask(), x[1])),
        IN_PLACE(({3, 2}, {2}), xp::setitem_at(y, mask(), x[1]);
                 xp::setitem_at(y(1), bools({1, 0}), 2.0)),
        IN_PLACE(({3, 2}, {5, 1}), y.set({ids()}, x[1])),
        IN_PLACE(({4, 2}, {2}), y.set({slice(1, 3)}, x[1]); y.set({0, 0}, 3);
                 xp::setitem(y, std::vector<xp::Subscript>{slice(1, {})}, y(slice(3)))),
        IN_PLACE(({2, 3}, {3}), y += x[1]; y *= y; y -= y(0); y /= x[1]; y += 1),
        IN_PLACE(({2, 3}, {3}), const Array row = y(1); row *= x[1];
                 xp::sigmoid(y(0), xp::out(y(0)))),
        IN_PLACE(({5, 2}, {3, 2}), xp::take(x[1] * +y(0), ids(), 0, xp::out(y)))
  };
}

std::vector<Row> matrix_rows() {
  return {
      ROW(({2, 1, 3, 4}, {3, 4, 2}), xp::matmul(x[0], x[1])),
      ROW(({3}, {2, 3, 3}),
          xp::matmul(x[0], x[1]) * xp::matmul(x[1], x[0]) * xp::matmul(x[0], x[0])),
      ROW(({2, 3, 4}, {2, 4}, {3, 3}), xp::einsum("eij,ej,ik->ke", {x[0], x[1], x[2]})),
      ROW(({3, 3, 2}, {2}), xp::einsum("iij,k->jk", {x[0], x[1]})),
      ROW(({2, 3, 4}, {4, 3, 2}), xp::tensordot(x[0], x[1], {.axes = {{1, 2}, {1, 0}}})),
      ROW(({2, 3}, {3}), xp::vecdot(x[0], x[1])),
      ROW(({2, 3}, {3}), xp::linalg::cross(x[0], x[1]) * xp::linalg::outer(x[0](slice(), 0), x[1])),
      ROW(({2, 3, 4}), xp::linalg::diagonal(x[0], {.offset = 2}) * xp::linalg::trace(x[0])),
      ROW(({2, 3, 3}), xp::linalg::det(x[0])),
      ROW(({2, 3, 3}), xp::linalg::det(x[0] - xp::where(mask(), 0, xp::round(x[0] * 1000) / 1000))),
      ROW(({2, 3, 3}), xp::linalg::inv(invertible(x[0]))),
      ROW(({3, 3}, {2, 3, 2}, {3}),
          xp::linalg::solve(invertible(x[0]), x[1]) *
              xp::linalg::solve(invertible(x[0]), x[2])(ellipsis, newaxis)),
      ROW(({2, 3}), xp::linalg::vector_norm(x[0] - 0.5, {.axis = 0}) +
                        xp::linalg::vector_norm(x[0], {.ord = 3}) *
                            xp::linalg::vector_norm(x[0] - 0.5, {.ord = xp::inf})),
      ROW(({3, 4}), xp::softmax(x[0]) * xp::softmax(x[0], {.axis = 0})),
      ROW(({2, 19}, {19}, {19}), xp::layer_norm(x[0], {x[1], x[2]}) + xp::layer_norm(x[0])),
      ROW(({2, 19}), xp::normalize(x[0] - 0.5) + xp::normalize(x[0], {.eps = 10})),
      ROW(({2, 3, 4}, {4, 2}, {2}), xp::linear(x[0], x[1] - 0.5, x[2], {xp::Activation::tanh})),
      ROW(({5, 4}, {4, 3}), xp::linear(x[0], x[1] - 0.5, {xp::Activation::relu})),
      ROW(({2, 3, 3}, {3, 6}, {6}),
          xp::linear(x[0], x[1] - 0.5, x[2], {xp::Activation::tanh, true})),
      ROW(({4}, {4, 2}, {2}),
          xp::linear(x[0], x[1], x[2], {xp::Activation::silu}) * xp::linear(x[0], x[1], x[2]))};
}

std::vector<Row> graph_rows() {
  return {
      ROW(({3, 3}, {4, 3}), atoms(x[0], {.shifts = x[1], .canonical = true}).vectors()),
      ROW(({3, 3}, {2, 2, 3}),
          xp::NeighbourGraph::from_padded(x[0], array_of(xp::int32, {2, 2}, {-1, 2, 2, 0}),
                                          {.shifts = x[1]})
              .vectors()),
      ROW(({3, 3}, {4, 3}),
          xp::edge_vectors(atoms(zeros_of(x[1].dtype(), {3, 3}), {.shifts = x[1]}), x[0])),
      ROW(({3, 3}, {4, 3}), xp::virial(atoms(x[0]), x[1]) * xp::atom_virial(atoms(x[0]), x[1])),
      IN_PLACE(({3, 3}, {4, 3}), xp::add_forces(y, atoms(y.detach()), x[1])),
      ROW(({2, 5}), xp::sparse_softmax(offsets(), x[0]) * xp::sparse_softmax(graph(), x[0](0))),
      ROW(({2, 5}, {2}, {5}, {3}),
          xp::sparse_softmax(offsets(), x[0],
                             {.scale = x[1], .weights = x[2], .denominator = x[3]})),
      ROW(({5}, {}, {5}),
          xp::sparse_softmax(
              offsets(), x[0],
              {.weights = x[2] - xp::where(ids() == 0, xp::round(x[2] * 1000) / 1000, 0),
               .denominator = x[1]})),
      ROW(({2, 5}, {2, 5}, {}),
          xp::sparse_softmax_backward(offsets(), x[0], x[1], {.scale = x[2]})),
      ROW(({2, 3, 2}, {6, 2}), xp::sddmm(graph(), x[0], x[1])),
      ROW(({2, 5}, {4, 3}), xp::spmm(graph(), x[0], x[1])),
      ROW(({5}, {2, 3, 3}), xp::spmm(graph(), x[0], x[1], {.transpose = true})),
      ROW(({5, 2}), xp::spmm(xp::pairs_within_rows(offsets()),
                             xp::sddmm(xp::pairs_within_rows(offsets()), x[0], x[0] * x[0]), x[0])),
      ROW(({2, 3, 2}, {2, 4, 2}, {4, 3}, {2}, {5}, {2, 3}),
          xp::sparse_attention(graph(), x[0], x[1], x[2],
                               {.scale = x[3], .weights = x[4], .denominator = x[5]}))};
}

// Each row takes the two parts of its complex numbers as inputs.
#define COMPLEX(name) ROW(({3}, {3}), parts(xp::name(complex_of(x))))

std::vector<Row> complex_rows() {
  return {
    COMPLEX(abs), COMPLEX(acos), COMPLEX(acosh), COMPLEX(asin), COMPLEX(asinh), COMPLEX(atan),
        COMPLEX(atanh), COMPLEX(conj), COMPLEX(cos), COMPLEX(cosh), COMPLEX(exp), COMPLEX(expm1),
        COMPLEX(log), COMPLEX(log10), COMPLEX(log1p), COMPLEX(log2), COMPLEX(negative),
        COMPLEX(reciprocal), COMPLEX(sign), COMPLEX(sin), COMPLEX(sinh), COMPLEX(sqrt),
        COMPLEX(square), COMPLEX(tan), COMPLEX(tanh), COMPLEX(sum), COMPLEX(mean), COMPLEX(prod),
        COMPLEX(cumulative_sum), COMPLEX(cumulative_prod), COMPLEX(linalg::vector_norm),
        ROW(({3}, {3}, {3}), parts(complex_of(x) * x[2] / complex_of(x, 1) - complex_of(x))),
        ROW(({3}, {3}, {3}), parts(xp::pow(complex_of(x), complex_of(x, 1)) +
                                   xp::pow(x[0], complex_of(x, 1)) + xp::pow(complex_of(x), 3))),
        ROW(({3}, {3}),
            parts(xp::where(mask(), complex_of(x), x[0]) * xp::astype(x[1], xp::complex128))),
        ROW(({3, 3}, {3, 3}, {3, 3}),
            parts(xp::matmul(complex_of(x), complex_of(x, 1)) + xp::matmul(x[0], complex_of(x, 1)) +
                  xp::vecdot(complex_of(x), complex_of(x, 1)))),
        ROW(({3, 2}, {3, 2}),
            parts(xp::segment_sum(xp::take(complex_of(x), ids(), 0), sorted_ids(), 3))),
        ROW(({3, 3}, {3, 3}),
            parts(xp::linalg::det(complex_of(x)) * xp::linalg::inv(invertible(complex_of(x))))),
        ROW(({2, 3}, {2, 3}), xp::linalg::vector_norm(complex_of(x), {.axis = 1, .ord = 3})),
        IN_PLACE(({3}, {3}), const Array z = complex_of(x); z *= z; z.set({0}, x[0](1));
                 y += parts(z))
  };
}

#undef COMPLEX

std::vector<Row> factorisation_rows() {
  return {ROW(({2, 3, 3}), both(xp::linalg::slogdet(separated(x[0]) * -1))),
          ROW(({3, 3}, {3, 3}), both(xp::linalg::slogdet(separated(complex_of(x))))),
          ROW(({2, 3, 3}), xp::linalg::matrix_power(x[0], 3) + xp::linalg::matrix_power(x[0], 0) +
                               xp::linalg::matrix_power(separated(x[0]), -2)),
          ROW(({2, 3, 3}), xp::linalg::cholesky(definite(x[0])) +
                               xp::linalg::cholesky(definite(x[0]), {.upper = true})),
          ROW(({3, 3}, {3, 3}), parts(xp::linalg::cholesky(definite(complex_of(x))))),
          ROW(({2, 3, 3}), both(xp::linalg::qr(separated(x[0])))),
          ROW(({4, 2}, {4, 2}), both(xp::linalg::qr(separated(complex_of(x))))),
          ROW(({2, 4}, {2, 4}), both(xp::linalg::qr(separated(complex_of(x))))),
          ROW(({3, 2}), both(xp::linalg::qr(separated(x[0]), {.mode = "complete"}))),
          ROW(({2, 3, 3}), projections(xp::linalg::eigh(definite(x[0]))) *
                               xp::linalg::eigvalsh(definite(x[0]))(0)),
          ROW(({2, 2}, {2, 2}), projections(xp::linalg::eigh(definite(complex_of(x))))),
          ROW(({3, 3}), projections(xp::linalg::eig(separated(x[0]))) *
                            parts(xp::sum(xp::sin(xp::linalg::eigvals(x[0]))))),
          ROW(({2, 2}, {2, 2}), projections(xp::linalg::eig(separated(complex_of(x))))),
          ROW(({2, 3, 3}), projections(xp::linalg::svd(separated(x[0]))) *
                               xp::linalg::svdvals(separated(x[0]))(0)),
          ROW(({4, 2}, {4, 2}), projections(xp::linalg::svd(separated(complex_of(x))))),
          ROW(({2, 4}, {2, 4}),
              projections(xp::linalg::svd(separated(complex_of(x)), {.full_matrices = false}))),
          ROW(({4, 2}, {4, 2}), parts(xp::linalg::pinv(separated(complex_of(x))))),
          ROW(({2}, {3}), xp::linalg::pinv(xp::linalg::outer(x[0] + 1, x[1] + 1), {.rtol = 1e-8})),
          ROW(({2, 3, 4}), xp::linalg::matrix_norm(x[0]) *
                                   xp::linalg::matrix_norm(separated(x[0]), {.ord = "nuc"}) +
                               xp::linalg::matrix_norm(separated(x[0]), {.ord = -2}) *
                                   xp::linalg::matrix_norm(separated(x[0]), {.ord = 1}))};
}

std::vector<Row> fourier_rows() {
  return {ROW(({2, 5}, {2, 5}), parts(xp::fft::fft(complex_of(x)) *
                                      xp::fft::ifft(x[0], {.axis = 0, .norm = "ortho"}))),
          ROW(({2, 5}),
              parts(xp::fft::rfft(x[0]) * xp::fft::rfft(x[0], {.n = 4}) + xp::fft::ihfft(x[0]))),
          ROW(({2, 3}, {2, 3}),
              xp::fft::irfft(complex_of(x)) * xp::fft::hfft(complex_of(x), {.norm = "forward"})),
          ROW(({2, 3}, {2, 3}), xp::fft::irfft(complex_of(x), {.n = 7})),
          ROW(({3, 4}, {3, 4}),
              parts(xp::fft::fftn(complex_of(x)) + xp::fft::ifftn(xp::fft::fftshift(x[0])))),
          ROW(({3, 2, 4}), parts(xp::fft::rfftn(xp::fft::ifftshift(x[0]), {.axes = {2, 0}}))),
          ROW(({3, 4}, {3, 4}), xp::fft::irfftn(complex_of(x))),
          ROW(({2}), xp::fft::fftfreq(5, {.d = 1 + x[0](0), .dtype = xp::float64})),
          ROW(({2}), xp::fft::rfftfreq(6, {.d = 1 + x[0](1), .dtype = xp::float64})),
          ROW(({3, 4}, {3, 4}), xp::fft::irfftn(complex_of(x), {.s = Shape{4, 5}}))};
}

std::vector<Row> basis_rows() {
  return {
      ROW(({2, 3}), xp::pad(x[0], {{1, 0}, {2, 4}}, {.constant_values = 2}) *
                        xp::pad(x[0], {{1, 0}, {2, 4}}, {.mode = "reflect"})),
      ROW(({2, 3}), xp::pad(x[0], {3}, {.mode = "wrap"}) * xp::pad(x[0], {3}, {.mode = "edge"})),
      ROW(({2, 3}), xp::spherical_harmonics(x[0] + 0.5, 3) *
                        xp::spherical_harmonics(x[0], 3, {.normalize = false})),
      ROW(({5, 2}, {3}), xp::CubicSpline(knots(), x[0] / 100)(x[1])),
      ROW(({5}, {3}, {}), xp::CubicSpline(knots(), x[0] / 100,
                                          {.bc_type = "clamped", .first_slope = x[2]})(x[1], 1))};
}

// A rule can be right at the first order and still wrong at the second, above all at such points.
std::vector<Row> delicate_rows() {
  return {
    ROW(({3, 3}, {3, 3}), xp::pow(x[0], zero_some(x[1]))),
        ROW(({3, 3}), xp::pow(zero_some(x[0]), 3) + xp::pow(zero_some(x[0]), 1)),
        ROW(({3, 3}, {3, 3}), xp::logaddexp(x[0], x[0] + zero_some(x[1]))),
        ROW(({3, 3}), xp::prod(zero_some(x[0])) + xp::prod(zero_some(x[0])(slice(2)))),
        ROW(({3, 3}), xp::cumulative_prod(xp::reshape(zero_some(x[0]), {9}))),
        ROW(({6, 6}), xp::linalg::det(x[0] + xp::eye(6, 6))),
        ROW(({5, 5}),
            xp::linalg::det(x[0] - xp::where(ids() == 0, xp::round(x[0] * 1000) / 1000, 0))),
        ROW(({3}), xp::linalg::vector_norm(x[0], {.ord = 0})),
        ROW(({1, 1}), xp::linalg::det(x[0]) * xp::linalg::det(x[0])),
        ROW(({5, 2}), xp::segment_mean(xp::square(x[0]), sorted_ids(), 4)),
        ROW(({5, 4}, {4, 8}), xp::linear(x[0], x[1] - 0.5, {xp::Activation::gelu, true})),
        ROW(({5, 4}, {4, 4}), xp::linear(x[0], x[1] - 0.5, {xp::Activation::tanh, true})),
        ROW(({3, 4}, {4, 2}, {2}), xp::linear(x[0], x[1], x[2], {xp::Activation::gelu_tanh}) *
                                       xp::linear(x[0], x[1], x[2], {xp::Activation::sigmoid})),
        ROW(({4, 4}),
            xp::matmul(x[0], x[0]) * xp::linear(x[0], x[0], x[0](0), {xp::Activation::silu})),
        ROW(({2, 3, 2}, {3, 2}),
            xp::sddmm(xp::SparsePlan(offsets(), ints({1, 0, 0, 1, 1})), x[0], x[1](slice(2)))),
        IN_PLACE(({3, 2, 3}, {5, 2}), y.set({ids(), slice(), sorted_ids()}, xp::square(x[1]))),
        IN_PLACE(({3, 3}, {2}), y.set({1, mask()}, xp::square(x[1])); y *= xp::matrix_transpose(y))
  };
}

#undef IN_PLACE
#undef BINARY
#undef SIGNED
#undef UNARY
#undef SHAPES
#undef ROW

void check_rows(const std::vector<Row>& rows) {
  for (const Row& row : rows) {
    SCOPED_TRACE(row.formula);
    try {
      Check check(row, 3);
      check.against_tape(-1, false);
      for (int layout = 0; layout < 4; ++layout) check.against_tape(-1, true);
      for (int only = 0; only < std::ssize(row.shapes); ++only) check.against_tape(only, true);
      check.higher_orders(3, -1, false);
      for (int only = -1; only < std::ssize(row.shapes); ++only) check.higher_orders(2, only, true);
      // These need the strides or the elements of an input.
      const std::string_view formula = row.formula;
      const auto calls = [&](const char* name) { return formula.find(name) != formula.npos; };
      EXPECT_EQ(check.as_program(),
                !calls("as_strided") && !calls("atoms(") && !calls("from_padded"));
    } catch (const xp::Error& error) {
      ADD_FAILURE() << error.what();
    }
  }
}

TEST(Gradient, Elementwise) { check_rows(elementwise_rows()); }
TEST(Gradient, Shaping) { check_rows(shaping_rows()); }
TEST(Gradient, Reductions) { check_rows(reduction_rows()); }
TEST(Gradient, IndexedAndInPlace) { check_rows(indexed_rows()); }
TEST(Gradient, MatricesAndLayers) { check_rows(matrix_rows()); }
TEST(Gradient, GraphsAndSparse) { check_rows(graph_rows()); }
TEST(Gradient, ThroughComplexNumbers) { check_rows(complex_rows()); }
TEST(Gradient, PaddingSplinesAndHarmonics) { check_rows(basis_rows()); }
TEST(Gradient, Factorisations) {
  if (!XP_HAS_LAPACK) GTEST_SKIP() << "xp was built without LAPACK";
  check_rows(factorisation_rows());
}
TEST(Gradient, FourierTransforms) {
  if (!XP_HAS_FFTW) GTEST_SKIP() << "xp was built without FFTW";
  check_rows(fourier_rows());
}
TEST(Gradient, DelicatePoints) { check_rows(delicate_rows()); }

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
