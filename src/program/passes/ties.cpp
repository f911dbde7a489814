#include "program/passes/ties.hpp"

#include <algorithm>

#include "primitives/elementwise.hpp"
#include "primitives/gathers.hpp"
#include "primitives/reductions.hpp"
#include "primitives/scatters.hpp"
#include "primitives/segments.hpp"
#include "program/own_primitives.hpp"

namespace xp::detail::program {
namespace {

using namespace primitives;
using enum Function;

bool is_among(const Operation& operation, std::initializer_list<Function> functions) {
  const auto* map = operation.as<Map>();
  return map != nullptr && is_float(map->dtype) && std::ranges::count(functions, map->function) > 0;
}

template <class... Definitions>
bool is_one_of(const Operation& operation) {
  return (... || (operation.as<Definitions>() != nullptr));
}

// Whether each element of the result is one of the operands', but perhaps for its sign.
bool only_chooses(const Operation& operation) {
  if (const auto* reduce = operation.as<Reduce>())
    return reduce->function == maximum || reduce->function == minimum;
  if (const auto* scatter = operation.as<Scatter>()) return scatter->kind != Combine::sum;
  if (const auto* by = operation.as<BySegment>()) return by->kind != Segment::sum;
  const Traits traits = operation.primitive->traits();
  return traits.is_view ||
         is_one_of<Convert, Concatenate, Gather, GatherAlong, Replace<SliceAxis>, Replace<Select>,
                   Replace<Diagonal>, PutRows>(operation) ||
         is_among(operation, {negative, abs, where, maximum, minimum, clip, relu});
}

// These are the uses that a value's numbers reach unchanged, from the mildest on.
enum class Use : std::uint8_t { none, compared_with_constant, compared, compared_from_memory };

}  // namespace

std::vector<bool> compared_through_memory(const Graph& graph,
                                          FunctionRef<bool(ValueId)> is_stored) {
  std::vector<Use> uses(graph.operations.size());
  std::vector<bool> found(uses.size());
  for (ValueId value = graph.size() - 1; value >= 0; --value) {
    const Operation& operation = graph[value];
    if (!operation.primitive) continue;
    const bool has_constant =
        std::ranges::any_of(operation.operands, [&](ValueId each) { return graph[each].is_fixed; });
    Use use = uses[value];
    if (only_chooses(operation)) {
      if (use == Use::compared && is_stored(value)) use = Use::compared_from_memory;
    } else {
      found[value] = use == Use::compared_from_memory;
      // To test a difference or a quotient is to compare its operands.
      const bool compares =
          is_among(operation, {equal, not_equal, less, less_equal, greater, greater_equal}) ||
          (use != Use::none && is_among(operation, {subtract, divide}));
      use = !compares ? Use::none : (has_constant ? Use::compared_with_constant : Use::compared);
    }
    for (const ValueId operand : operation.operands) uses[operand] = std::max(uses[operand], use);
  }
  return found;
}

}  // namespace xp::detail::program
