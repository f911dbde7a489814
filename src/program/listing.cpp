// This file prints a plan: each step in the order in which it runs, and why a call does not stream.

#include <algorithm>
#include <ostream>

#include "core/message.hpp"
#include "program/plan.hpp"

namespace xp::detail::program {
namespace {

std::string names_of(const std::vector<ValueId>& values) {
  std::string text;
  for (const ValueId value : values) text += join({text.empty() ? "%" : ", %", value});
  return text;
}

std::string line_for(const Graph& graph, ValueId value) {
  const Operation& operation = graph[value];
  std::string what = operation.constant ? "constant" : "input";
  if (operation.constant && operation.constant->size() == 1)
    what += join({" ", ScalarAccess::load(operation.type.dtype, operation.constant->data())});
  if (operation.primitive) {
    const std::string attributes = describe(operation.primitive->attributes());
    what = join({operation.primitive->name(), "(", names_of(operation.operands),
                 attributes.empty() || operation.operands.empty() ? "" : ", ", attributes, ")"});
  }
  return join({"%", value, " = ", what, " : ", operation.type.dtype, " ", operation.type.shape});
}

}  // namespace

void Plan::print(std::ostream& stream) const {
  const auto regions =
      std::ranges::count_if(steps_, [](const Step& step) { return step.region != nullptr; });
  std::size_t calls = 0;
  for (const Step& step : steps_) calls += step.calls().size();
  stream << join({"xp::Program: ", regions,
                  regions == 1 ? " streamed region and " : " streamed regions and ", calls,
                  calls == 1 ? " single call\n" : " single calls\n"});
  for (ValueId value = 0; value < graph_.size(); ++value) {
    if (!graph_[value].primitive) stream << line_for(graph_, value) << '\n';
  }
  for (const Step& step : steps_) {
    for (const ValueId call : step.calls())
      stream << line_for(graph_, call) << "  # not streamed: " << verdicts_[call].reason << '\n';
    if (!step.region) continue;
    const RegionOutline& outline = step.region->outline();
    const StreamCode& code = step.region->code(Machine::host);
    stream << join({"stream along ", outline.length, ", for ", names_of(outline.results),
                    "  # on the host: ", code.instructions.size(), " instructions, and tiles of ",
                    code.lanes, " in ", ceil_div(code.bytes_per_lane * code.lanes, 1024),
                    " KiB\n"});
    for (const ValueId member : outline.members) {
      const int64_t count = verdicts_[member].multiply_adds;
      stream << "  " << line_for(graph_, member)
             << (count > 0 ? join({"  # ", count, " multiply-adds by dense weights\n"}) : "\n");
    }
  }
  stream << "return " << names_of(graph_.outputs);
}

}  // namespace xp::detail::program
