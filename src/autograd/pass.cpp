#include "autograd/pass.hpp"

#include <algorithm>

#include "xp/detail/creation_ops.hpp"

namespace xp::detail {
namespace {

struct PassThrough final : GradientRule {
  void vjp(Pass& pass) const override { pass.add(0, pass.take_gradient()); }
};

// Returns `value` as the window `edge` on the edge's version, whatever its memory holds by now.
Array at_version(const Array& value, const Edge& edge) {
  Array tracked = alias_of(value);
  if (!edge.node) return tracked;
  char* const origin = is_placeholder(value)
                           ? nullptr
                           : bytes_of(value) - edge.window.offset * itemsize(value.dtype());
  auto versions = std::make_unique<Versions>(origin, edge.node->base);
  versions->latest = edge.node;
  ArrayAccess::storage(tracked)->history = std::move(versions);
  return tracked;
}

}  // namespace

Cotangent* Pass::cotangent_of(int operand) const {
  if (operand >= operand_count() || !edge(operand).node) return nullptr;
  const auto found = cotangents_.find(edge(operand).node.get());
  return found != cotangents_.end() ? &found->second : nullptr;
}

const SavedValue* Pass::saved(int slot) const {
  const std::vector<SavedValue>& values = node_->record.saved;
  const auto found = std::ranges::find(values, slot, &SavedValue::slot);
  return found != values.end() ? &*found : nullptr;
}

Array Pass::operand(int position) const {
  const SavedValue& value = *saved(position);
  if (!is_recording()) return value.value;
  // A copy lies elsewhere than the window that it was taken from, so it needs a node of its own.
  if (value.watch || !edge(position).node) return at_version(value.value, edge(position));
  return as_result(node_->tape, node_->name, value.value,
                   {.operands = {edge(position)}, .rule = std::make_shared<PassThrough>()});
}

std::optional<Array> Pass::optional_operand(int position) const {
  return saved(position) != nullptr ? std::optional(operand(position)) : std::nullopt;
}

Array Pass::result() const {
  const Array& value = saved(SavedValue::result)->value;
  return is_recording() ? at_version(value, {node_, node_->written}) : value;
}

Array Pass::kept_as_result_of(std::shared_ptr<const GradientRule> maker) const {
  const Array& value = saved(SavedValue::kept)->value;
  Record record{.operands = node_->record.operands, .rule = std::move(maker)};
  for (const SavedValue& each : node_->record.saved) {
    if (each.slot >= 0) record.saved.push_back(each);
  }
  record.saved.push_back({SavedValue::result, value, nullptr});
  return as_result(node_->tape, node_->name, value, std::move(record));
}

void Pass::add(int operand, Array term) {
  if (Cotangent* cotangent = cotangent_of(operand))
    cotangent->add(edge(operand).window, sum_to(std::move(term), shape(operand)));
}

void Pass::add_with(int operand, FunctionRef<void(const Array&)> add_to) {
  Cotangent* cotangent = cotangent_of(operand);
  if (cotangent == nullptr || is_empty(shape(operand))) return;
  if (is_capturing() || !overlaps_itself(layout(operand)))
    return add_to(cotangent->writable(edge(operand).window));
  const Array term = make_zeros({gradient_call, shape(operand), edge(operand).node->base.dtype});
  add_to(term);
  add(operand, term);
}

Array Pass::opaque(const char* name, const Array& value, const Edge& also) const {
  Record record{.operands = node_->record.operands};
  record.operands.push_back(also);
  return as_result(node_->tape, name, value, std::move(record));
}

Array Pass::on_tape(const Array& value) const {
  return detail::on_tape(node_->tape, node_->name, value);
}

}  // namespace xp::detail
