#include "autograd/backward.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_set>
#include <utility>

#include "autograd/pass.hpp"
#include "core/message.hpp"
#include "xp/arithmetic.hpp"
#include "xp/subscript.hpp"
#include "xp/tape.hpp"

namespace xp::detail {
namespace {

class BackwardPass {
 public:
  using IsWanted = FunctionRef<bool(const Node&)>;
  /// It is called for each wanted node, once every gradient that reaches the node has arrived.
  using Receive = FunctionRef<void(Node&, Cotangent&)>;

  /// No node that is wanted has a number below `earliest`, so the search need not go there.
  BackwardPass(const char* name, const Edge& root, std::uint64_t earliest, IsWanted is_wanted)
      : name_(name), root_(root), is_wanted_(is_wanted), in_progress_(root.node->tape) {
    find_nodes(earliest);
    // Every fault that can be foreseen is found now, before any saved value is released.
    for (const std::shared_ptr<Node>& node : nodes_) {
      const bool leads_on = leads_to_a_gradient(*node);
      if (leads_on) require_runnable(*node);
      if (leads_on || is_wanted(*node)) cotangents_.try_emplace(node.get(), node->base);
    }
  }

  void run(const Array& seed, bool retain_graph, Receive receive) {
    if (Cotangent* first = cotangent_of(root_.node)) first->add(root_.window, seed);
    for (const std::shared_ptr<Node>& node : std::views::reverse(nodes_)) {
      Cotangent* own = cotangent_of(node);
      if (own == nullptr) continue;
      if (is_wanted_(*node)) receive(*node, *own);
      if (leads_to_a_gradient(*node)) run_node(node, *own, retain_graph);
      cotangents_.erase(node.get());
    }
  }

 private:
  // Lists the nodes that the root depends on, from the earliest to the latest.
  void find_nodes(std::uint64_t earliest) {
    std::unordered_set<const Node*> seen;
    const auto visit = [&](const std::shared_ptr<Node>& node) {
      if (node && node->number >= earliest && seen.insert(node.get()).second)
        nodes_.push_back(node);
    };
    visit(root_.node);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile.
    for (std::size_t next = 0; next < nodes_.size(); ++next) {
      const Node& node = *nodes_[next];
      if (node.state == Node::State::forgotten) {
        fail<StateError>(name_, "the result depends on one of ", node.name,
                         " from before the tape was reset; compute it again, or pass it through "
                         "xp::detach");
      }
      for (const Edge& edge : node.record.operands) visit(edge.node);
      visit(node.record.before);
    }
    std::ranges::sort(nodes_, {}, &Node::number);
  }

  Cotangent* cotangent_of(const std::shared_ptr<Node>& node) {
    const auto found = node ? cotangents_.find(node.get()) : cotangents_.end();
    return found != cotangents_.end() ? &found->second : nullptr;
  }

  OperandSet needs_of(const Node& node) {
    OperandSet needs;
    for (int k = 0; k < std::ssize(node.record.operands); ++k)
      needs = needs.with(k, cotangent_of(node.record.operands[k].node) != nullptr);
    return needs;
  }

  bool leads_to_a_gradient(const Node& node) {
    return !needs_of(node).empty() || cotangent_of(node.record.before) != nullptr;
  }

  void require_runnable(const Node& node) {
    if (is_complex(node.base.dtype)) {
      fail<TypeError>(name_, node.name, " gave ", node.base.dtype,
                      ", and complex numbers have no gradient");
    }
    const OperandSet needs = needs_of(node);
    if (needs.empty()) return;
    if (node.state == Node::State::released) {
      fail<StateError>(name_, "an earlier backward pass released what ", node.name,
                       " saved; give that pass .retain_graph = true");
    }
    if (node.state == Node::State::running)
      fail<StateError>(name_, "the pass would go through the adjoint that has started it");
    const GradientRule* rule = node.record.rule.get();
    if (rule == nullptr || !rule->has_gradient())
      fail<StateError>(name_, node.name, " has no gradient");
    const Saves saves = rule->saves(needs);
    for (const SavedValue& value : node.record.saved) {
      if (!value.watch || value.watch->writer() == nullptr) continue;
      if (!(value.slot == SavedValue::result ? saves.result : saves.operands.has(value.slot)))
        continue;
      fail<StateError>(name_, value.watch->writer(), " overwrote a value that the gradient of ",
                       node.name, " needs; write to a copy, or after the backward pass");
    }
  }

  // Returns the gradient of what the node wrote, if its rule needs that. The gradient of what an
  // in-place operation left alone goes on to the earlier version.
  Array split(const Node& node, Cotangent& own, bool rule_runs) {
    const bool adds = node.kind == Node::Kind::addition;
    if (!adds && node.base.is_covered_by(node.written))
      return rule_runs ? own.take(node.written) : Array();
    Array part = rule_runs ? own.read(node.written) : Array();
    if (Cotangent* before = cotangent_of(node.record.before)) {
      if (!adds) setitem(own.writable(node.written), {}, 0);
      before->absorb(own);
    }
    return part;
  }

  void run_node(const std::shared_ptr<Node>& node, Cotangent& own, bool retain_graph) {
    // A custom adjoint may have written to something since the first check.
    require_runnable(*node);
    const bool rule_runs = !needs_of(*node).empty();
    Pass pass(node, split(*node, own, rule_runs), cotangents_);
    cotangents_.erase(node.get());
    if (!rule_runs) return;

    // A rule may compute with a number or with pinned memory alone, which would not place a call.
    const InstanceFrame side(node->base.instance(), false);
    node->state = Node::State::running;
    try {
      node->record.rule->vjp(pass);
    } catch (...) {
      node->state = Node::State::ready;
      throw;
    }
    const bool releases = !retain_graph && !node->record.saved.empty();
    node->state = releases ? Node::State::released : Node::State::ready;
    if (releases) {
      node->record.saved.clear();
      node->record.rule.reset();
    }
    if (!node->tape->is_open()) fail<StateError>(name_, "an adjoint destroyed the tape");
  }

  const char* name_;
  const Edge& root_;
  IsWanted is_wanted_;
  Recording::PassInProgress in_progress_;
  std::vector<std::shared_ptr<Node>> nodes_;
  Cotangents cotangents_;
};

// The caller gets dense memory that nothing else refers to.
Array handed_over(Array gradient) {
  if (is_donatable(gradient) && is_dense(gradient, order_of(gradient))) return gradient;
  return convert(gradient, {.name = gradient_call, .copy = true}, {});
}

}  // namespace

void backward_to_leaves(const char* name, const Edge& root, const Array& seed, bool retain_graph) {
  const RecordingSwitch pause(false);
  const auto is_leaf = [](const Node& node) { return node.kind == Node::Kind::leaf; };
  std::vector<std::pair<Node*, Array>> arrivals;
  BackwardPass pass(name, root, 0, is_leaf);
  pass.run(seed, retain_graph, [&](Node& leaf, Cotangent& cotangent) {
    arrivals.emplace_back(&leaf, cotangent.take(leaf.base.window));
  });

  for (auto& [leaf, gradient] : arrivals) {
    if (!leaf->record.gradient) gradient = handed_over(std::move(gradient));
  }
  for (auto& [leaf, gradient] : arrivals) {
    std::optional<Array>& total = leaf->record.gradient;
    if (total) {
      update(name, StandardFunction::add, *total, gradient);
    } else {
      total = std::move(gradient);
    }
  }
}

std::vector<Array> backward_to_inputs(const char* name, const Edge& root, const Array& seed,
                                      const std::vector<Edge>& inputs, bool retain_graph,
                                      bool create_graph) {
  const RecordingSwitch records(create_graph);
  std::multimap<std::uint64_t, std::size_t> by_number;
  for (std::size_t k = 0; k < inputs.size(); ++k) by_number.emplace(inputs[k].node->number, k);
  if (inputs.empty()) return {};

  const auto is_input = [&](const Node& node) { return by_number.contains(node.number); };
  std::vector<std::optional<Array>> found(inputs.size());
  BackwardPass pass(name, root, by_number.begin()->first, is_input);
  // The new graph leads back through the old one, which must therefore keep its saved values.
  pass.run(seed, retain_graph || create_graph, [&](Node& node, Cotangent& cotangent) {
    for (auto [entry, end] = by_number.equal_range(node.number); entry != end; ++entry)
      found[entry->second] = cotangent.read(inputs[entry->second].window);
  });

  std::vector<Array> gradients;
  gradients.reserve(inputs.size());
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    // An empty cotangent reads as zeros, which are what an input that was not reached gets.
    if (!found[k]) found[k] = Cotangent(inputs[k].node->base).read(inputs[k].window);
    Array gradient = handed_over(std::move(*found[k]));
    if (create_graph && !is_tracked(&gradient))
      gradient = as_result(root.node->tape, name, gradient, {});
    gradients.push_back(std::move(gradient));
  }
  return gradients;
}

}  // namespace xp::detail
