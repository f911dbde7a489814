#include "autograd/recorder.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/message.hpp"
#include "core/number.hpp"
#include "xp/tape.hpp"

namespace xp::detail {
namespace {

// Memory can join a tape only if every later use of it will go through the same Storage.
bool can_join_a_tape(const Array& x) {
  const auto& storage = ArrayAccess::storage(x);
  return storage && storage->own_region();
}

// A destination that is joining a tape may be a view, so its base is all of its Storage.
Versions& versions_for_writing(const Array& x) {
  if (Versions* versions = versions_of(x)) return *versions;
  const Region all = *ArrayAccess::storage(x)->own_region();
  const int64_t item = itemsize(x.dtype());
  const int64_t size = (all.end - all.begin) / item;
  if (size == x.size()) return start_versions(x);
  return start_versions(restride(x, {size}, {1}, (all.begin - bytes_of(x)) / item));
}

// The repeats of a tracked value are copied too, so that the copy can be a base of its own.
Array private_copy(const char* name, const Array& value, bool is_on_tape) {
  if (is_number(value)) {
    ElementBytes element;
    std::memcpy(element.bytes, value.data(), static_cast<std::size_t>(itemsize(value.dtype())));
    return stretch_to(owned_number(element, value.dtype()), value.shape());
  }
  const Conversion copying{.name = name, .copy = true, .detaches = true};
  if (is_on_tape) return convert(value, copying, {});
  return stretch_to(convert(without_repeats(value), copying, {}), value.shape());
}

}  // namespace

Recorder::Recorder(const char* name, std::shared_ptr<const GradientRule> rule, Operands operands,
                   Destination destination)
    : name_(reported_name(name)) {
  record_.operands.reserve(static_cast<std::size_t>(operands.size()));
  for (int k = 0; k < operands.size(); ++k) {
    const Array* operand = operands.optional(k);
    const Edge& edge =
        record_.operands.emplace_back(operand != nullptr ? edge_to(*operand) : Edge{});
    join(edge);
    needs_ = needs_.with(k, edge.node != nullptr);
  }

  const Array* out = destination.out;
  const bool out_is_tracked = is_tracked(out);
  if (out_is_tracked) join(edge_to(*out));
  const bool loses_gradient =
      destination.factory != nullptr
          ? is_inexact(destination.factory->dtype)
          : out != nullptr && is_inexact(out->dtype()) && !out_is_tracked && !can_join_a_tape(*out);
  if (loses_gradient) {
    fail<StateError>(name_,
                     "an operand is on a tape, and writing the result into a View, or into memory "
                     "that a View or another library holds, would lose its gradient; write to an "
                     "xp::Array that xp made, or pass xp::detach of the operand");
  }

  const Saves saves = rule->saves(needs_);
  const OperandSet copies = rule->copies(operands);
  saves_result_ = saves.result;
  for (int k = 0; k < operands.size(); ++k) {
    const Array* operand = operands.optional(k);
    if (operand == nullptr) continue;
    if (saves.permanent.has(k)) record_.saved.push_back({k, *operand, nullptr, true});
    if (!saves.operands.has(k) && !saves.for_second_order.has(k)) continue;
    // An operand without a Storage is only borrowed, and may be gone by the backward pass.
    save(k, *operand,
         copies.has(k) || !ArrayAccess::storage(*operand) || is_number(*operand) ||
             (out != nullptr && may_overlap(*operand, *out)));
  }
  record_.rule = std::move(rule);
}

void Recorder::join(const Edge& edge) {
  if (!edge.node || edge.node->tape == tape_) return;
  if (tape_) {
    fail<StateError>(name_,
                     "the operands are on two different tapes; take one off its tape with "
                     "xp::detach");
  }
  tape_ = edge.node->tape;
}

void Recorder::save(int slot, const Array& value, bool copies) {
  if (copies && !is_placeholder(value)) {
    const bool is_on_tape = record_.operands[slot].node != nullptr;
    record_.saved.push_back({slot, private_copy(name_, value, is_on_tape), nullptr});
  } else {
    record_.saved.push_back({slot, unaliased(value), std::make_shared<Watch>(region_of(value))});
  }
}

Array Recorder::result(const Array& y, const std::optional<Array>& kept) {
  if (saves_result_) save(SavedValue::result, y, false);
  if (kept) record_.saved.push_back({SavedValue::kept, *kept, nullptr});
  return as_result(std::move(tape_), name_, y, std::move(record_));
}

void Recorder::updated(const Array& x, Update update) {
  // The earlier version reaches an addition through `before`, and an assignment not at all.
  if (update != Update::merges) record_.operands[0].node.reset();
  const bool is_constant =
      std::ranges::none_of(record_.operands, [](const Edge& edge) { return edge.node != nullptr; });
  // Adding constants changes no gradient.
  if (is_constant && update == Update::adds) return;

  Versions& versions = versions_for_writing(x);
  const std::shared_ptr<Node> change = Node::make(
      std::move(tape_), name_,
      update == Update::adds ? Node::Kind::addition : Node::Kind::assignment, versions.base);
  change->written = versions.window_of(x);
  if (!is_constant) change->record = std::move(record_);
  versions.advance(change);
}

}  // namespace xp::detail
