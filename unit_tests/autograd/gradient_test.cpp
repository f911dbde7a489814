// Every gradient against central differences. reference_test.py fails unless each public function
// is called in a row here, or listed below as having no gradient.
//
// No gradient: all any arange argmax argmin argsort as_view bitwise_and bitwise_invert
// bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor broadcast_shapes can_cast
// count_nonzero empty empty_like equal eye finfo from_dlpack full full_like greater greater_equal
// iinfo isdtype isfinite isin isinf isnan less less_equal linspace logical_and logical_not
// logical_or logical_xor nextafter nonzero not_equal ones ones_like result_type searchsorted
// signbit zeros zeros_like
// default_float default_int default_precision empty_strided itemsize load logspace make_graph
// memory_usage rand randint randn randperm range release_cached_memory rows_by_length save
// set_default_precision to_string
// map
// In tape_test.cpp: custom_gradient detach tensor value_and_grad

#include <cmath>
#include <functional>
#include <vector>

#include "support/arrays.hpp"
#include "xp/sparse.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using In = const std::vector<Array>&;
using xp::ellipsis;
using xp::newaxis;
using xp::slice;

struct Row {
  const char* formula;
  std::vector<Shape> shapes;
  Array (*function)(In);
};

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

#undef IN_PLACE
#undef BINARY
#undef SIGNED
#undef UNARY
#undef SHAPES
#undef ROW

class Check {
 public:
  Check(const Row& row, int seed) : row_(row), random_(seed) {
    // Distinct thousandths, so that nothing ties and a row can make an element exactly 0.
    int next = random_.below(790);
    for (const Shape& shape : row.shapes) {
      Tensor& values = inputs_.emplace_back(xp::float64, shape);
      for (int64_t k = 0; k < values.size(); ++k, next = (next + 293) % 790)
        values.set_real(k, (next + 105) / 1000.0);
    }
    cotangent_ = random_.reals(xp::float64, evaluate().shape(), -1, 1);
    for (Tensor& input : inputs_) slopes_.push_back(central_differences(input));
  }

  // Input `only` is tracked, or all if it is negative.
  void against_tape(int only, bool strided) {
    xp::Tape tape;
    std::vector<Array> x;
    for (int k = 0; k < std::ssize(inputs_); ++k) {
      x.push_back(strided ? upload(inputs_[k], random_) : upload(inputs_[k]));
      if (only < 0 || k == only) x[k] = tape.leaf(x[k]);
    }
    const Array y = row_.function(x);
    const Array cotangent = strided ? upload(cotangent_, random_) : upload(cotangent_);
    // Twice, which shows that a pass leaves what was saved, and the cotangent, as they were.
    tape.backward(y, cotangent, {.retain_graph = true});
    tape.backward(y, cotangent);
    for (int k = 0; k < std::ssize(inputs_); ++k) {
      EXPECT_TRUE(matches(x[k], inputs_[k]));
      if (!x[k].requires_grad()) continue;
      const Tensor found = download(x[k].grad());
      ASSERT_EQ(found.shape(), inputs_[k].shape());
      for (int64_t at = 0; at < found.size(); ++at) {
        const double expected = slopes_[k][at];
        ASSERT_NEAR(static_cast<double>(found.real(at)) / 2, expected,
                    2e-7 * (1 + std::abs(expected)))
            << "input " << k << ", element " << at;
      }
    }
  }

 private:
  Tensor evaluate() const {
    std::vector<Array> x;
    x.reserve(inputs_.size());
    for (const Tensor& input : inputs_) x.push_back(upload(input));
    return download(row_.function(x));
  }

  std::vector<double> central_differences(Tensor& input) const {
    constexpr double step = 1e-6;
    std::vector<double> slopes;
    for (int64_t at = 0; at < input.size(); ++at) {
      const long double centre = input.real(at);
      long double change = 0;
      for (const int side : {1, -1}) {
        input.set_real(at, centre + side * step);
        const Tensor y = evaluate();
        for (int64_t k = 0; k < y.size(); ++k) change += side * y.real(k) * cotangent_.real(k);
      }
      input.set_real(at, centre);
      slopes.push_back(static_cast<double>(change) / (2 * step));
    }
    return slopes;
  }

  const Row& row_;
  Random random_;
  std::vector<Tensor> inputs_;
  Tensor cotangent_{xp::float64, {}};
  std::vector<std::vector<double>> slopes_;
};

void check_rows(const std::vector<Row>& rows) {
  for (const Row& row : rows) {
    SCOPED_TRACE(row.formula);
    try {
      Check check(row, 3);
      check.against_tape(-1, false);
      for (int layout = 0; layout < 4; ++layout) check.against_tape(-1, true);
      for (int only = 0; only < std::ssize(row.shapes); ++only) check.against_tape(only, true);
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

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
