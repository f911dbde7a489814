#include "program/passes/simplify.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "primitives/elementwise.hpp"
#include "primitives/gathers.hpp"
#include "primitives/scatters.hpp"
#include "primitives/segments.hpp"
#include "program/frame.hpp"
#include "program/own_primitives.hpp"
#include "program/passes/rewriter.hpp"

namespace xp::detail::program {
namespace {

using namespace primitives;

// Adds the operations one at a time to a new graph, each in the simplest form that it finds.
class Simplifier {
 public:
  Simplifier(const Graph& graph, Purpose purpose, std::set<ValueId> never_negative)
      : graph_(graph), purpose_(purpose), new_(graph), never_negative_(std::move(never_negative)) {}

  Graph run() {
    return new_.rewritten([&](ValueId old, std::vector<ValueId> operands) {
      const ValueId value = rewritten(graph_[old], std::move(operands));
      note_sum(value);
      return value;
    });
  }

 private:
  ValueId rewritten(const Operation& operation, std::vector<ValueId> operands) {
    if (operation.as<Detach>() != nullptr && new_[new_.before_broadcast(operands[0])].is_fixed)
      return operands[0];
    if (operation.as<Detach>() != nullptr || operation.as<Opaque>() != nullptr)
      return purpose_ == Purpose::running ? operands[0] : new_.add_like(operation, operands);
    if (const auto* map = operation.as<Map>()) return mapped(*map, std::move(operands));
    if (const auto* convert = operation.as<Convert>())
      return new_.converted(operands[0], convert->dtype);
    if (const std::optional<IndexUse> use = index_use(graph_, operation))
      operands[use->operand] = before_widening(operands[use->operand]);
    if (is_sum_by_fixed_ids(operation, operands)) {
      return new_.add(Scatter{Combine::sum, operation.as<BySegment>()->indexing},
                      {new_.filled(operation.type, 0), operands[1], operands[0]});
    }
    if (continues_a_sum(operation, operands)) return summed_apart(operation, std::move(operands));
    return new_.simplest(new_.add_like(operation, std::move(operands)));
  }

  const Shape& shape_of(ValueId value) const { return new_.shape_of(value); }

  // PyTorch's indices are int64, where those of a neighbour graph are int32.
  ValueId before_widening(ValueId indices) const {
    const Operation& cast = new_[indices];
    const bool widens = cast.as<Convert>() != nullptr && cast.type.dtype == int64 &&
                        new_[cast.operands[0]].type.dtype == int32;
    return widens ? cast.operands[0] : indices;
  }

  // As a scatter, such a sum can stream along another axis.
  bool is_sum_by_fixed_ids(const Operation& operation, const std::vector<ValueId>& operands) const {
    const auto* by = operation.as<BySegment>();
    return by != nullptr && by->kind == Segment::sum && new_[operands[1]].constant &&
           shape_of(operands[1]).size() == 1 && is_symbolic(shape_of(operands[0])) &&
           operation.type.dtype == new_[operands[0]].type.dtype;
  }

  bool is_everywhere(ValueId value, double number) const {
    const std::optional<Array>& constant = new_[value].constant;
    if (!constant || constant->size() != 1 || is_complex(constant->dtype())) return false;
    return ScalarAccess::load(constant->dtype(), constant->data()).as<double>() == number;
  }

  bool is_never_negative(ValueId value) const {
    for (; !never_negative_.contains(value); value = new_[value].operands[0]) {
      const Operation& operation = new_[value];
      const bool widens = operation.as<Convert>() != nullptr && operation.type.dtype == int64;
      const bool picks = operation.as<Gather>() != nullptr ||
                         (operation.primitive && operation.primitive->traits().is_view);
      if (!widens && !picks) return false;
    }
    return true;
  }
  bool is_index_and_zero(const std::vector<ValueId>& operands) const {
    return is_everywhere(operands[1], 0) && is_never_negative(operands[0]);
  }

  // Returns the operand that a function gives back as it is, as x + 0 and x * 1 do.
  std::optional<ValueId> unchanged_operand(const Map& map, const std::vector<ValueId>& of) const {
    using enum Function;
    if (map.function == positive) return of[0];
    if (map.function == where && (is_everywhere(of[0], 0) || is_everywhere(of[0], 1)))
      return of[is_everywhere(of[0], 1) ? 1 : 2];
    if (map.function == maximum && is_index_and_zero(of)) return of[0];
    // Complex products with 1 turn an infinity into NaN.
    if (is_complex(map.dtype)) return std::nullopt;
    const bool is_and = map.function == logical_and || map.function == bitwise_and;
    const bool commutes =
        map.function == add || map.function == multiply || (is_and && map.dtype == bool_);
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
      operand = new_.before_broadcast(operand);
    }
    // Models guard against negative indices and types, which hides where those come from.
    const bool tests_sign =
        map.function == Function::less || map.function == Function::greater_equal;
    if (tests_sign && is_index_and_zero(operands))
      return new_.filled({bool_, shape}, map.function == Function::greater_equal);
    const std::optional<ValueId> same = unchanged_operand(map, operands);
    return new_.broadcast(
        same ? new_.converted(*same, map.dtype) : new_.add_simplest(map, operands), shape);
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
    const ValueId start = std::exchange(operands[0], new_.filled(scatter.type, -0.0));
    const ValueId sum = new_.add_like(scatter, std::move(operands));
    return new_.add(Map{Function::add, scatter.type.dtype}, {start, sum});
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

  const Graph& graph_;
  Purpose purpose_;
  Rewriter new_;
  std::set<ValueId> never_negative_;
  std::map<ValueId, Extent> sum_lengths_;
};

}  // namespace

Graph simplified(const Graph& graph, Purpose purpose, const std::set<ValueId>& never_negative) {
  const PassScope scope;
  return Simplifier(graph, purpose, never_negative).run();
}

}  // namespace xp::detail::program
