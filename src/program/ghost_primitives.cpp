#include "program/ghost_primitives.hpp"

#include <utility>

#include "kernels/kernels.hpp"
#include "primitives/composition.hpp"

namespace xp::detail::program {
namespace {

thread_local const GhostExchange* current_exchange = nullptr;

void run_exchange(const char* call, bool is_forward, const Array& rows) {
  const GhostExchange* exchange = current_exchange;
  if (exchange == nullptr || !exchange->forward || !exchange->reverse) {
    fail<ValueError>(
        call,
        "the potential passes values between atoms, so its Subdomain needs the functions "
        "`forward` and `reverse`");
  }
  (is_forward ? exchange->forward : exchange->reverse)(rows);
}

ArrayType with_rows(const char* call, const Array& x, int64_t rows) {
  require_rank(call, "x", x, 2);
  require_floats(call, "x", x);
  return {x.dtype(), with_extent(x.shape(), 0, rows)};
}

template <class Adjoint>
void pass_through(Pass& pass) {
  const Array& gradient = pass.gradient();
  const Call call(gradient_call, {{"a gradient", &gradient}});
  pass.add(0, apply(call, Adjoint{extent_of(pass.shape(0), 0).code()}, {&gradient}));
}

}  // namespace

GhostExchange::GhostExchange(const Step& forward_step, const Step& reverse_step)
    : forward(forward_step), reverse(reverse_step), outer_(std::exchange(current_exchange, this)) {}

GhostExchange::~GhostExchange() { current_exchange = outer_; }

ArrayType ToGhosts::infer(const char* call, Operands operands) const {
  return with_rows(call, operands[0], rows);
}

Array ToGhosts::evaluate(Evaluation& evaluation, Operands operands) {
  Array all = evaluation.result();
  kernels::copy(evaluation.call(), narrow(all, 0, 0, operands[0].shape()[0]), operands[0]);
  run_exchange(evaluation.name(), true, all);
  return all;
}

void ToGhosts::vjp(Pass& pass) { pass_through<FromGhosts>(pass); }

ArrayType FromGhosts::infer(const char* call, Operands operands) const {
  return with_rows(call, operands[0], rows);
}

Array FromGhosts::evaluate(Evaluation& evaluation, Operands operands) const {
  const Call& call = evaluation.call();
  const Array all = call.allocate(operands[0].shape(), operands[0].dtype());
  kernels::copy(call, all, operands[0]);
  run_exchange(evaluation.name(), false, all);
  return narrow(all, 0, 0, rows);
}

void FromGhosts::vjp(Pass& pass) { pass_through<ToGhosts>(pass); }

}  // namespace xp::detail::program
