#include "program/passes/simplify.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "primitives/elementwise.hpp"
#include "primitives/elimination.hpp"
#include "primitives/scatters.hpp"
#include "primitives/segments.hpp"
#include "program/own_primitives.hpp"

namespace xp::detail::program {
namespace {

using namespace primitives;

// A few bytes of a file can describe any amount of work, so folding keeps within these bounds: one
// for what a single operation may touch beyond its constants, and one for all that is made.
constexpr int64_t small_fold_bytes = int64_t{1} << 20;
constexpr int64_t spare_fold_bytes = int64_t{64} << 20;

int64_t bytes_of_type(const ArrayType& type) {
  return checked_bytes(program_call, type.shape, type.dtype);
}

std::vector<ArrayType> input_types(const Graph& graph) {
  std::vector<ArrayType> types;
  types.reserve(static_cast<std::size_t>(graph.inputs));
  for (ValueId value = 0; value < graph.inputs; ++value) types.push_back(graph[value].type);
  return types;
}

// Adds the operations one at a time to a new graph, each in the simplest form that it finds.
class Simplifier {
 public:
  explicit Simplifier(const Graph& graph) : graph_(graph), new_(program_call, input_types(graph)) {
    for (const Operation& operation : graph.operations) {
      if (operation.constant) fold_budget_ += 4 * bytes_of_type(operation.type);
    }
  }

  Graph run() {
    std::vector<ValueId> moved;
    for (const Operation& operation : graph_.operations) {
      std::vector<ValueId> operands = operation.operands;
      for (ValueId& operand : operands) operand = moved[operand];
      moved.push_back(operation.primitive  ? rewritten(operation, std::move(operands))
                      : operation.constant ? new_.add_constant(*operation.constant)
                                           : static_cast<ValueId>(moved.size()));
      note_sum(moved.back());
    }
    std::vector<ValueId> outputs = graph_.outputs;
    for (ValueId& output : outputs) output = moved[output];
    return new_.finish(std::move(outputs));
  }

 private:
  ValueId rewritten(const Operation& operation, std::vector<ValueId> operands) {
    if (operation.as<Detach>() != nullptr || operation.as<Opaque>() != nullptr) return operands[0];
    if (const auto* map = operation.as<Map>()) return mapped(*map, std::move(operands));
    if (const auto* convert = operation.as<Convert>())
      return converted(operands[0], convert->dtype);
    if (operation.as<Concatenate>() != nullptr && operands.size() == 1) return operands[0];
    if (continues_a_sum(operation, operands)) return summed_apart(operation, std::move(operands));
    const ValueId value = new_.add(operation.primitive->name(), operation.primitive->attributes(),
                                   std::move(operands), operation.found_size);
    return new_[value].primitive->traits().is_view ? simplest_view(value) : folded(value);
  }

  const Shape& shape_of(ValueId value) const { return new_[value].type.shape; }
  int64_t count_of(ValueId value) const { return size_of(program_call, shape_of(value)); }

  ValueId before_broadcast(ValueId value) const {
    return new_[value].as<Broadcast>() != nullptr ? new_[value].operands[0] : value;
  }
  ValueId broadcast(ValueId value, Shape shape) {
    if (shape_of(value) == shape) return value;
    return new_.add(Broadcast{shape}, {before_broadcast(value)});
  }
  ValueId reshaped(ValueId value, Shape shape) {
    return shape_of(value) == shape ? value : folded(new_.add(Reshape{shape}, {value}));
  }
  ValueId converted(ValueId value, DType dtype) {
    if (new_[value].type.dtype == dtype) return value;
    const ValueId cast = folded(new_.add(Convert{dtype}, {before_broadcast(value)}));
    return broadcast(cast, shape_of(value));
  }

  ValueId simplest_view(ValueId value) {
    const Operation view = new_[value];
    const ValueId source = view.operands[0];
    const Shape& shape = view.type.shape;
    if (view.as<Broadcast>() != nullptr) return broadcast(source, shape);
    const auto* permute = view.as<Permute>();
    // A reshape whose sizes only a run can compare must stay, since it is also that check.
    const bool reshapes = view.as<Reshape>() != nullptr && count_of(source) == count_of(value);
    const auto* slice = view.as<SliceAxis>();
    const bool slices = slice != nullptr && !view.has_symbolic_attributes;
    if ((reshapes || (slices && slice->range.step == 1)) && shape_of(source) == shape)
      return source;
    if (permute != nullptr && std::ranges::is_sorted(permute->axes)) return source;

    const ValueId repeated = before_broadcast(source);
    if ((reshapes || slices || permute != nullptr) && repeated != source && count_of(repeated) == 1)
      return broadcast(reshaped(repeated, {}), shape);
    const Operation& earlier = new_[source];
    if (reshapes && earlier.as<Reshape>() != nullptr &&
        count_of(earlier.operands[0]) == count_of(source))
      return reshaped(earlier.operands[0], shape);
    if (const auto* first = permute != nullptr ? earlier.as<Permute>() : nullptr) {
      Shape axes;
      for (const int64_t axis : permute->axes) axes.push_back(first->axes[static_cast<int>(axis)]);
      return simplest_view(new_.add(Permute{axes}, {earlier.operands[0]}));
    }
    return folded(value);
  }

  bool is_everywhere(ValueId value, double number) const {
    const std::optional<Array>& constant = new_[value].constant;
    if (!constant || constant->size() != 1 || is_complex(constant->dtype())) return false;
    return ScalarAccess::load(constant->dtype(), constant->data()).as<double>() == number;
  }

  // Returns the operand that a function gives back as it is, as x + 0 and x * 1 do.
  std::optional<ValueId> unchanged_operand(const Map& map, const std::vector<ValueId>& of) const {
    using enum Function;
    if (map.function == positive) return of[0];
    // Complex products with 1 turn an infinity into NaN.
    if (is_complex(map.dtype)) return std::nullopt;
    const bool commutes = map.function == add || map.function == multiply;
    const double neutral = map.function == add || map.function == subtract ? 0 : 1;
    if (!commutes && map.function != subtract && map.function != divide) return std::nullopt;
    if (is_everywhere(of[1], neutral)) return of[0];
    if (commutes && is_everywhere(of[0], neutral)) return of[1];
    return std::nullopt;
  }

  ValueId mapped(const Map& map, std::vector<ValueId> operands) {
    Shape shape;
    for (ValueId& operand : operands) {
      shape = broadcast_pair(program_call, shape, shape_of(operand));
      operand = before_broadcast(operand);
    }
    const std::optional<ValueId> same = unchanged_operand(map, operands);
    return broadcast(same ? converted(*same, map.dtype) : folded(new_.add(map, operands)), shape);
  }

  // Whether a value is a sum by indices of this length, or is element-wise in one.
  bool waits_for_sum(ValueId value, Extent length) const {
    const auto found = sum_lengths_.find(value);
    return found != sum_lengths_.end() && found->second == length;
  }

  bool continues_a_sum(const Operation& operation, const std::vector<ValueId>& operands) const {
    const auto* scatter = operation.as<Scatter>();
    const auto* along = operation.as<ScatterAlong>();
    const bool adds =
        scatter != nullptr
            ? scatter->kind == Combine::sum && !scatter->indexing.options.deterministic
            : along != nullptr && along->axis == 0 && !along->indexing.options.deterministic;
    return adds && is_float(operation.type.dtype) &&
           waits_for_sum(operands[0], extent_of(shape_of(operands[1]), 0));
  }

  // A gradient goes to both ends of each edge by two scatters, the second into the result of the
  // first. As one that starts from nothing, the second can share the first's pass over the edges.
  // Nothing is -0, because adding that changes no number.
  ValueId summed_apart(const Operation& scatter, std::vector<ValueId> operands) {
    const auto& [dtype, shape] = scatter.type;
    const ValueId nothing = new_.add_constant(filled_with(Call(program_call, {}), {}, dtype, -0.0));
    const ValueId start = std::exchange(operands[0], broadcast(nothing, shape));
    const ValueId sum =
        new_.add(scatter.primitive->name(), scatter.primitive->attributes(), std::move(operands));
    return new_.add(Map{Function::add, dtype}, {start, sum});
  }

  void note_sum(ValueId value) {
    const Operation& operation = new_[value];
    if (operation.as<Scatter>() != nullptr || operation.as<ScatterAlong>() != nullptr ||
        operation.as<BySegment>() != nullptr) {
      sum_lengths_.emplace(value, extent_of(shape_of(operation.operands[1]), 0));
    } else if (operation.as<Map>() != nullptr) {
      for (const ValueId operand : operation.operands) {
        if (sum_lengths_.contains(operand)) sum_lengths_.emplace(value, sum_lengths_.at(operand));
      }
    }
  }

  // Returns a constant in place of the value, if it has one that is small enough to make now.
  ValueId folded(ValueId value) {
    const Operation operation = new_[value];
    // The work of these is not bounded by the bytes that they read and write.
    if (operation.as<Cofactors>() != nullptr || operation.as<Solve>() != nullptr) return value;
    if (!operation.is_fixed || is_empty(operation.type.shape)) return value;
    std::vector<Array> operands;
    int64_t allowed = small_fold_bytes;
    int64_t largest = bytes_of_type(operation.type);
    for (const ValueId operand : operation.operands) {
      const std::optional<Array>& constant = new_[before_broadcast(operand)].constant;
      if (!constant || is_empty(shape_of(operand))) return value;
      operands.push_back(stretch_to(*constant, shape_of(operand)));
      allowed += 2 * constant->size() * itemsize(constant->dtype());
      largest = std::max(largest, bytes_of_type(new_[operand].type));
    }
    if (largest > std::min(allowed, fold_budget_)) return value;
    fold_budget_ -= largest;
    try {
      const Call call(program_call, {});
      const std::vector<const Array*> addresses = addresses_of(operands);
      return new_.add_constant(contiguous(apply_erased(call, *operation.primitive, addresses, {})));
    } catch (const Error&) {
      // An error such as a bad index belongs to a run, which will meet it again.
      return value;
    }
  }

  const Graph& graph_;
  GraphBuilder new_;
  std::map<ValueId, Extent> sum_lengths_;
  int64_t fold_budget_ = spare_fold_bytes;
};

}  // namespace

Graph simplified(const Graph& graph) { return Simplifier(graph).run(); }

}  // namespace xp::detail::program
