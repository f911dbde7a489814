// The parts of a primitive's definition that no public call reaches, against those that one does.

#include <functional>
#include <string>
#include <vector>

#include "primitives/composition.hpp"
#include "primitives/edges.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/elimination.hpp"
#include "primitives/gathers.hpp"
#include "primitives/normalization.hpp"
#include "primitives/products.hpp"
#include "primitives/reductions.hpp"
#include "primitives/row_softmax.hpp"
#include "primitives/views.hpp"
#include "support/differences.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

namespace detail = xp::detail;
namespace primitives = xp::detail::primitives;
using detail::Function;
using detail::Operands;
using In = const std::vector<Array>&;

/// Checks that the composed form has the kernel's values, and that it is differentiable twice.
/// `with` makes the list of operands from the inputs, and passes it on.
template <class Definition>
void check_composed(const Definition& fused, const std::vector<Shape>& shapes,
                    const std::function<Array(In, const std::function<Array(Operands)>&)>& with) {
  SCOPED_TRACE(Definition::name);
  const Row row{"", shapes, [&](In x) {
                  return with(x, [&](Operands operands) {
                    Array y = fused.composed(operands);
                    const xp::NoGrad untracked;
                    const Array expected =
                        detail::apply(detail::Call("a test", {{"y", &y}}), fused, operands);
                    EXPECT_EQ(y.shape(), expected.shape());
                    EXPECT_LT(xp::max(xp::abs(y - expected)).template item<double>(), 1e-13);
                    return y;
                  });
                }};
  Check check(row, 1);
  check.against_tape(-1, true);
  check.higher_orders(2, -1, true);
}

template <class Definition>
void check_composed(const Definition& fused, const std::vector<Shape>& shapes) {
  check_composed(fused, shapes, [](In x, const auto& run) {
    const std::vector<const Array*> operands = detail::addresses_of(x);
    return run(std::span(operands));
  });
}

TEST(Primitives, DenseComposedFormsEqualTheirKernels) {
  check_composed(primitives::MatrixProduct{Function::silu}, {{3, 4}, {4, 2}, {2}});
  check_composed(primitives::ResidualLayer{}, {{3, 2}, {2, 4}, {4}});
  check_composed(primitives::ResidualSlope{}, {{3, 4}, {3, 4}, {2, 4}});
  check_composed(primitives::Normalize{true, 1e-5}, {{2, 5}, {5}, {5}});
  check_composed(primitives::NormalizeSlope{{true, 1e-5}}, {{2, 5}, {2, 5}, {5}});
  for (const double eps : {1e-12, 10.0}) {
    check_composed(primitives::Normalize{false, eps}, {{2, 5}});
    check_composed(primitives::NormalizeSlope{{false, eps}}, {{2, 5}, {2, 5}});
  }
  check_composed(primitives::Norm{{0}}, {{2, 3}});
  check_composed(primitives::Softmax{0}, {{2, 3}});
  check_composed(primitives::Cofactors{}, {{3, 3}}, [](In x, const auto& run) {
    const Array determinant = xp::linalg::det(x[0]);
    return run({&x[0], &determinant});
  });
}

TEST(Primitives, SparseComposedFormsEqualTheirKernels) {
  const Array offsets = ints({0, 2, 2, 5});
  check_composed(primitives::RowSoftmax{}, {{5}},
                 [&](In x, const auto& run) { return run({&offsets, &x[0]}); });
  check_composed(primitives::RowSoftmax{true}, {{2, 5}, {5}, {3}},
                 [&](In x, const auto& run) { return run({&offsets, &x[0], &x[1], &x[2]}); });
  check_composed(primitives::RowSoftmaxSlope{}, {{2, 5}, {2, 5}},
                 [&](In x, const auto& run) { return run({&offsets, &x[0], &x[1]}); });

  const auto graph = detail::make_neighbour_graph(
      {detail::NeighbourInput::Form::pairs, zeros_of(xp::float64, {3, 3}), ints({1, 2, 1, 0}),
       ints({0, 0, 1, 2})},
      {});
  const Array* centres = &graph->centres->resolved;
  const Array* neighbours = &graph->neighbours->resolved;
  check_composed(primitives::EdgeVectors{*graph}, {{3, 3}, {4, 3}},
                 [&](In x, const auto& run) { return run({&x[0], &x[1], centres, neighbours}); });
  check_composed(primitives::AddForces{*graph}, {{3, 3}, {4, 3}}, [&](In x, const auto& run) {
    return run({&x[0], &x[1], centres, neighbours, &graph->offsets});
  });
  check_composed(primitives::Virial{*graph}, {{4, 3}, {4, 3}});
  check_composed(primitives::Virial{*graph}, {{4, 3}, {4, 3}},
                 [&](In x, const auto& run) { return run({&x[0], &x[1], neighbours}); });
}

/// A view that shares no memory, so that the tape has to call its rule.
template <class View>
struct Copied : View {
  Array evaluate(detail::Evaluation& evaluation, Operands operands) const {
    return detail::dense_copy(View::evaluate(evaluation, operands), xp::float64);
  }
};

template <class View>
void check_view_rule(const View& view) {
  SCOPED_TRACE(View::name);
  const Row row{"", {{3, 1, 4}}, [&](In x) {
                  return xp::sin(detail::apply("a test", Copied<View>{view}, {&x[0]}));
                }};
  Check check(row, 2);
  check.against_tape(-1, true);
  check.higher_orders(2, -1, true);
}

TEST(Primitives, EachViewHasAGradientRuleOfItsOwn) {
  check_view_rule(primitives::SliceAxis{2, xp::slice(-2, {}, -2)});
  check_view_rule(primitives::Select{0, -1});
  check_view_rule(primitives::Permute{{2, 0, 1}});
  check_view_rule(primitives::Reshape{{2, -1}});
  check_view_rule(primitives::Broadcast{{2, 3, 2, 4}});
  check_view_rule(primitives::Diagonal{2});
}

TEST(Primitives, AShapeRuleNeedsNoElements) {
  const auto without_memory = [](DType dtype, const Shape& shape) {
    return detail::ArrayAccess::make({.dtype = dtype, .shape = shape, .strides = shape});
  };
  const Array x = without_memory(xp::float32, {1000000007, 3});
  const Array w = without_memory(xp::float64, {3, 8});
  const detail::ArrayType type = primitives::MatrixProduct::infer("a test", {&x, &w});
  EXPECT_EQ(type.dtype, xp::float64);
  EXPECT_EQ(type.shape, (Shape{1000000007, 8}));
  EXPECT_THROW(primitives::MatrixProduct::infer("a test", {&w, &x}), xp::ShapeError);
}

TEST(Primitives, AttributesArePlainData) {
  const xp::IndexPlan plan(ints({-1, 0}), 2, {.deterministic = true});
  const detail::PrimitiveOf gather(primitives::Gather{1, {detail::borrow_index(plan), {}}});
  const detail::Attributes attributes = gather.clone()->attributes();
  using Value = detail::Attribute::Value;
  ASSERT_EQ(attributes.size(), 3U);
  EXPECT_STREQ(gather.name(), "gather");
  EXPECT_STREQ(attributes[0].name, "axis");
  EXPECT_TRUE(attributes[0].value == Value(int64_t{1}));
  EXPECT_TRUE(attributes[1].value == Value(std::string("skip_negative")));
  EXPECT_TRUE(attributes[2].value == Value(true));
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
