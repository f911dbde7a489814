#include "autograd/backward.hpp"

#include <algorithm>
#include <functional>
#include <unordered_set>
#include <utility>

#include "autograd/step.hpp"
#include "ops/composition.hpp"

namespace xp::detail {
namespace {

using Nodes = std::vector<std::shared_ptr<Node>>;

void require_runnable(const Node& node) {
  if (node.state == Node::State::forgotten) {
    fail<StateError>(backward_name, "the result depends on one of ", node.name,
                     " from before the tape was reset; compute it again, or pass it through "
                     "xp::detach");
  }
  if (node.state == Node::State::released) {
    fail<StateError>(backward_name, "an earlier backward pass released what ", node.name,
                     " saved; give that pass .retain_graph = true");
  }
  if (is_complex(node.whole.dtype)) {
    fail<TypeError>(backward_name, node.name, " gave ", node.whole.dtype,
                    ", and complex numbers have no gradient");
  }
  if (node.kind == Node::Kind::result && !node.contents.rule)
    fail<StateError>(backward_name, node.name, " has no gradient");
  for (const Watch& value : node.contents.saved) {
    if (value.writer() == nullptr) continue;
    fail<StateError>(backward_name, value.writer(), " overwrote a value that the gradient of ",
                     node.name, " needs; write to a copy, or after the backward pass");
  }
}

// The latest first.
Nodes reachable_from(const std::shared_ptr<Node>& root) {
  Nodes nodes{root};
  std::unordered_set<const Node*> seen{root.get()};
  const auto visit = [&](const std::shared_ptr<Node>& node) {
    if (node && seen.insert(node.get()).second) nodes.push_back(node);
  };
  for (std::size_t next = 0; next < nodes.size(); ++next) {
    const Node& node = *nodes[next];
    require_runnable(node);
    for (const Edge& edge : node.contents.inputs) visit(edge.node);
    visit(node.contents.before);
  }
  std::ranges::sort(nodes, std::greater(), &Node::number);
  return nodes;
}

// The gradient of what an in-place call wrote. That of the rest goes on to the earlier contents.
Array split_at_change(const Node& node, Cotangents& cotangents) {
  Cotangent& own = cotangent_of(cotangents, node);
  Array part = node.contents.rule ? own.read(node.written) : Array();
  const Node* before = node.contents.before.get();
  if (before == nullptr) return part;
  if (node.kind == Node::Kind::assignment) {
    const Array replaced = own.writable(node.written);
    kernels::fill(Call(backward_name, {{"a gradient", &replaced}}), replaced, {});
  }
  cotangent_of(cotangents, *before).absorb(own);
  return part;
}

void run_node(Node& node, Cotangents& cotangents, bool retain_graph) {
  require_runnable(node);  // again, since a custom adjoint may have written to something
  Pass pass(node,
            node.kind == Node::Kind::result ? cotangent_of(cotangents, node).take()
                                            : split_at_change(node, cotangents),
            cotangents);
  cotangents.erase(&node);
  if (node.contents.rule) {
    // A rule may compute with a number or with pinned memory alone, which would not place the call.
    const InstanceFrame side(executor_for(node.whole).instance(), false);
    node.contents.rule(pass);
  }
  if (retain_graph || node.contents.saved.empty()) return;
  node.contents = {};
  node.state = Node::State::released;
}

Array own_dense(Array gradient) {
  const bool is_tidy = is_expendable(gradient) && is_dense(gradient, order_of(gradient));
  return is_tidy ? std::move(gradient) : dense_copy(gradient, gradient.dtype());
}

}  // namespace

void run_backward(const Edge& root, const Array& seed, bool retain_graph) {
  const RecordingSwitch pause(false);
  const Nodes nodes = reachable_from(root.node);
  Cotangents cotangents;
  cotangent_of(cotangents, *root.node).add(root.window, seed);
  for (const auto& node : nodes) {
    if (node->kind != Node::Kind::leaf) run_node(*node, cotangents, retain_graph);
  }

  std::vector<std::pair<Node*, Array>> arrivals;
  for (const auto& node : nodes) {
    if (node->kind != Node::Kind::leaf) continue;
    Array gradient = cotangent_of(cotangents, *node).take();
    arrivals.emplace_back(node.get(), own_dense(std::move(gradient)));
  }
  for (auto& [leaf, gradient] : arrivals) {
    std::optional<Array>& total = leaf->contents.gradient;
    if (total) {
      update(backward_name, StandardFunction::add, *total, gradient);
    } else {
      total = std::move(gradient);
    }
  }
}

}  // namespace xp::detail
