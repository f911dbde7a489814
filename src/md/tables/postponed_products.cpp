#include "md/tables/postponed_products.hpp"

#include <algorithm>

#include "core/capture.hpp"
#include "primitives/composition.hpp"
#include "primitives/copies.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/gathers.hpp"
#include "primitives/products.hpp"
#include "primitives/scatters.hpp"
#include "primitives/segments.hpp"
#include "primitives/views.hpp"
#include "xp/xp.hpp"

namespace xp::detail::md {
namespace {

using program::Operation;
using program::ValueId;

// A constant of so few rows, such as a bias, is its own basis, and can join that of a table.
constexpr int64_t most_rows_of_a_constant = 8;
constexpr int64_t most_entries_of_a_basis = int64_t{1} << 22;

// An axis that a shape lacks has the extent that broadcasting gives it.
Extent extent_from_end(const Shape& shape, int axis) {
  return -axis > shape.size() ? Extent(1) : extent_of(shape, shape.size() + axis);
}

// Bases are computed at once, so that the captured energy holds only those that it uses.
Array at_once(FunctionRef<Array()> compute) {
  const CaptureSwitch paused(nullptr);
  return compute();
}

Array identity_of(int64_t size, DType dtype) {
  return at_once([&] { return eye(size, size, {.dtype = dtype}); });
}

}  // namespace

Array PostponedProducts::Postponed::value() const {
  return moveaxis(matmul(moveaxis(weights, axis, -1), basis), -1, axis);
}

Array PostponedProducts::elements_of(ValueId fixed) {
  return at_once([&] {
    const Call call(frame_.call().name(), {});
    return program::Frame(call, frame_.graph(), constants_).compute({fixed}).front();
  });
}

Shape PostponedProducts::shape_with(ValueId value, int axis, Extent extent) {
  const Shape shape = frame_.resolved(frame_.graph()[value].type.shape);
  return with_extent(shape, shape.size() + axis, extent);
}

Array PostponedProducts::applied(ValueId value, int position, const Array& operand) {
  const Operation& operation = frame_.graph()[value];
  std::vector<const Array*> operands;
  operands.reserve(operation.operands.size());
  for (const ValueId each : operation.operands) operands.push_back(&frame_[each]);
  operands[position] = &operand;
  return apply_erased(frame_.call(), *operation.primitive, operands, {});
}

void PostponedProducts::note(ValueId value, const Factored& factors) {
  const Shape shape = frame_.resolved(frame_.graph()[value].type.shape);
  frame_.set(value, reshape(factors.value(), shape));
  if (!factors.basis || extent_from_end(shape, -1) != factors.basis->extent(1)) return;
  const Array weights = reshape(factors.weights, shape_with(value, -1, factors.basis->extent(0)));
  known_.emplace(value, Postponed{weights, *factors.basis});
}

const PostponedProducts::Postponed* PostponedProducts::factors_of(ValueId value) {
  if (const auto found = known_.find(value); found != known_.end()) return &found->second;
  const auto& [dtype, shape] = frame_.graph()[value].type;
  if (!frame_.graph()[value].is_fixed || !is_float(dtype) || shape.empty()) return nullptr;
  const int64_t width = shape[shape.size() - 1];
  const int64_t rows = size_of(frame_.call().name(), shape) / std::max<int64_t>(width, 1);
  if (rows == 0 || rows > most_rows_of_a_constant || width <= 2 * most_rows_of_a_constant)
    return nullptr;
  const Array basis = at_once([&] { return reshape(elements_of(value), {rows, width}); });
  // The zeros among the weights would turn an infinity into NaN.
  if (!at_once([&] { return all(isfinite(basis)); }).item<bool>()) return nullptr;
  const Array weights = reshape(identity_of(rows, dtype), shape_with(value, -1, rows));
  return &known_.emplace(value, Postponed{weights, basis}).first->second;
}

void PostponedProducts::evaluate(ValueId value) {
  const Operation& operation = frame_.graph()[value];
  frame_.evaluate(value, false);
  if (operation.is_fixed) return;
  for (int position = 0; position < std::ssize(operation.operands); ++position) {
    const ValueId operand = operation.operands[position];
    const Postponed* given = factors_of(operand);
    if (given == nullptr || frame_.graph()[operand].type.dtype != operation.type.dtype) continue;
    const std::optional<Postponed> found = through(value, position, *given);
    if (!found) continue;
    if (found->basis.extent(0) < found->basis.extent(1)) known_.emplace(value, *found);
    return;
  }
}

// Each of these returns the factors of the result, if it has any. Where the result is cheaper to
// get from the operand's factors than from the operand, it also gives the frame that form.
std::optional<PostponedProducts::Postponed> PostponedProducts::through(ValueId value, int position,
                                                                       const Postponed& given) {
  const Operation& operation = frame_.graph()[value];
  const int axis = operation.type.shape.size() + given.axis;
  if (operation.primitive->traits().is_view) return through_view(value, given);
  if (operation.as<primitives::Map>() != nullptr) return through_map(value, position, given);
  if (operation.as<primitives::MatrixProduct>() != nullptr)
    return through_product(value, position, given);
  if (const auto* gather = operation.as<primitives::Gather>();
      gather != nullptr && gather->axis != axis)
    return Postponed{applied(value, 0, given.weights), given.basis, given.axis};
  if (const auto* joint = operation.as<primitives::Concatenate>()) {
    const Extent width = extent_from_end(operation.type.shape, -1);
    if (given.axis != -1 || joint->axis != axis || width.is_symbolic() ||
        width.code() > most_entries_of_a_basis / width.code())
      return std::nullopt;
    return through_concatenation(value);
  }
  return axis > 0 ? through_sum(value, position, given) : std::nullopt;
}

std::optional<PostponedProducts::Postponed> PostponedProducts::through_view(
    ValueId value, const Postponed& given) {
  const Operation& operation = frame_.graph()[value];
  const Shape& from = frame_.graph()[operation.operands[0]].type.shape;
  const int axis = from.size() + given.axis;
  if (const auto* permute = operation.as<primitives::Permute>()) {
    const auto moved = std::ranges::find(permute->axes, axis) - permute->axes.end();
    return Postponed{applied(value, 0, given.weights), given.basis, static_cast<int>(moved)};
  }
  if (const auto* part = operation.as<primitives::SliceAxis>();
      part != nullptr && !operation.has_symbolic_attributes) {
    if (part->axis != axis)
      return Postponed{applied(value, 0, given.weights), given.basis, given.axis};
    Postponed found{given.weights, at_once([&] { return given.basis(slice(), part->range); }),
                    given.axis};
    frame_.set(value, found.value());
    return found;
  }
  if (operation.as<primitives::Reshape>() == nullptr) return std::nullopt;

  // A reshape may join the axis with all that follow it, which the basis then leaves as they are.
  Extent following = 1;
  for (int later = axis + 1; later < from.size(); ++later)
    following = following * extent_of(from, later);
  const int64_t inner = following.code();
  if (following.is_symbolic() || inner == 0 ||
      given.basis.size() > most_entries_of_a_basis / inner / inner ||
      extent_from_end(operation.type.shape, -1) != given.basis.extent(1) * inner)
    return std::nullopt;
  const Array basis = at_once([&] {
    const Array blocks = given.basis(slice(), newaxis, slice(), newaxis) *
                         identity_of(inner, given.basis.dtype())(slice(), newaxis);
    return reshape(blocks, {given.basis.extent(0) * inner, given.basis.extent(1) * inner});
  });
  return Postponed{reshape(given.weights, shape_with(value, -1, basis.extent(0))), basis};
}

std::optional<PostponedProducts::Postponed> PostponedProducts::through_map(ValueId value,
                                                                           int position,
                                                                           const Postponed& given) {
  const Operation& operation = frame_.graph()[value];
  if (operation.operands.size() != 2) return std::nullopt;
  const Function function = operation.as<primitives::Map>()->function;
  const ValueId other = operation.operands[1 - position];
  const bool scales =
      function == Function::multiply || (function == Function::divide && position == 0);
  if (scales && extent_from_end(frame_.graph()[other].type.shape, given.axis) == 1)
    return Postponed{applied(value, position, given.weights), given.basis, given.axis};

  const Postponed* second = function == Function::add ? factors_of(other) : nullptr;
  if (second == nullptr || second->axis != given.axis ||
      second->basis.dtype() != given.basis.dtype() ||
      second->basis.extent(1) != given.basis.extent(1))
    return std::nullopt;
  const auto spread = [&](const Postponed& term) {
    return broadcast_to(term.weights, shape_with(value, term.axis, term.basis.extent(0)));
  };
  return Postponed{concat({spread(given), spread(*second)}, {.axis = given.axis}),
                   at_once([&] { return concat({given.basis, second->basis}); }), given.axis};
}

std::optional<PostponedProducts::Postponed> PostponedProducts::through_product(
    ValueId value, int position, const Postponed& given) {
  if (given.axis == (position == 0 ? -2 : -1))
    return Postponed{applied(value, position, given.weights), given.basis, given.axis};
  const ValueId second = frame_.graph()[value].operands[1];
  const Operation& layer = frame_.graph()[second];
  if (position != 0 || given.axis != -1 || !layer.is_fixed || layer.type.shape.size() != 2)
    return std::nullopt;
  Postponed found{given.weights, at_once([&] { return matmul(given.basis, elements_of(second)); })};
  frame_.set(value, found.value());
  return found;
}

std::optional<PostponedProducts::Postponed> PostponedProducts::through_sum(ValueId value,
                                                                           int position,
                                                                           const Postponed& given) {
  const Operation& operation = frame_.graph()[value];
  const auto* segments = operation.as<primitives::BySegment>();
  const auto* scatter = operation.as<primitives::Scatter>();
  const bool is_by_segment = segments != nullptr && segments->kind == Segment::sum;
  if (!is_by_segment && (scatter == nullptr || scatter->kind != Combine::sum || position != 2))
    return std::nullopt;
  const Array& indices = frame_[operation.operands[1]];
  const Shape shape = shape_with(value, given.axis, given.basis.extent(0));
  if (indices.ndim() != 1 || given.weights.shape() != with_extent(shape, 0, extent_of(indices, 0)))
    return std::nullopt;
  const Postponed found{
      segment(Segment::sum, given.weights, {indices}, extent_of(shape, 0).code(),
              (is_by_segment ? segments->indexing : scatter->indexing).options, {}),
      given.basis, given.axis};
  frame_.set(value, is_by_segment ? found.value() : frame_[operation.operands[0]] + found.value());
  return is_by_segment ? std::optional(found) : std::nullopt;
}

// The pieces' bases lie along a diagonal. A piece that has no factors is its own weights.
PostponedProducts::Postponed PostponedProducts::through_concatenation(ValueId value) {
  const Operation& operation = frame_.graph()[value];
  const int64_t width = extent_from_end(operation.type.shape, -1).code();
  std::vector<Array> weights;
  std::vector<Array> bands;
  int64_t start = 0;
  for (const ValueId piece : operation.operands) {
    const Postponed* own = factors_of(piece);
    const bool is_factored = own != nullptr && own->axis == -1;
    const int64_t columns = extent_from_end(frame_.graph()[piece].type.shape, -1).code();
    const Array basis = is_factored ? own->basis : identity_of(columns, operation.type.dtype);
    weights.push_back(is_factored ? own->weights : frame_[piece]);
    bands.push_back(at_once([&] {
      const Array band = zeros({basis.extent(0), width}, {.dtype = operation.type.dtype});
      band.set({slice(), slice(start, start + columns)}, basis);
      return band;
    }));
    start += columns;
  }
  return {concat(weights, {.axis = -1}), at_once([&] { return concat(bands); })};
}

}  // namespace xp::detail::md
