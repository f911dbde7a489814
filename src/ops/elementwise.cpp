#include <algorithm>

#include "ops/comparison.hpp"
#include "ops/elementwise_gradients.hpp"
#include "xp/precision.hpp"

namespace xp {
namespace detail {
namespace {

const char* domain_words(Domain domain) {
  switch (domain) {
    case Domain::numeric:
    case Domain::floating:
      return "numbers";
    case Domain::integer:
      return "integers";
    case Domain::integer_or_bool:
      return "integers or bools";
    default:
      return "real numbers";
  }
}

const char* input_name(Function function, int input) {
  if (arity(function) == 1) return "x";
  constexpr const char* names[3][3] = {
      {"x1", "x2"}, {"condition", "x1", "x2"}, {"x", "min", "max"}};
  return names[arity(function) == 2 ? 0 : (function == Function::where ? 1 : 2)][input];
}

// One element-wise call: the dtype that it computes in, its shape, and its operands in that shape.
class Elementwise {
 public:
  using Operands = const ArrayOrScalar* const (&)[3];

  Elementwise(const char* name, Function function, Operands given)
      : function_(function), given_(given), call_(name, {argument(0), argument(1), argument(2)}) {
    Promotion promotion;
    bool any_array = false;
    for (int k = 0; k < arity(function); ++k) {
      if (function != Function::where || k > 0) promotion.include(dtype_like(*given[k]));
      const Array* array = given[k]->array();
      if (array == nullptr) continue;
      shape_ = any_array ? broadcast_pair(call_.name(), shape_, array->shape()) : array->shape();
      any_array = true;
    }
    if (!any_array) fail<TypeError>(call_.name(), "one operand at least must be an array");
    dtype_ = promotion.dtype();
    const Domain domain = traits(function).domain;
    if (domain == Domain::floating || domain == Domain::real_floating)
      dtype_ = at_least_float(dtype_);
    if (domain == Domain::logical) dtype_ = bool_;
    if (!takes(function, dtype_))
      fail<TypeError>(call_.name(), "the operands must be ", domain_words(domain), ", not ",
                      dtype_);
    require_built(call_.name(), dtype_);
  }

  Array into_new() const {
    if (has_only_numbers()) return folded();
    Array y = call_.allocate(shape_, result_dtype(function_, dtype_), order());
    run(call_, y, false);
    if (!is_inexact(y.dtype())) return y;
    Step step(call_.name(), {argument(0).array, argument(1).array, argument(2).array});
    return step ? record_elementwise(step, call_, function_, given_, y) : y;
  }

  void into(const Array& x) const {
    call_.require_writable("the left operand", x);
    if (shape_ != x.shape())
      fail<ShapeError>(call_.name(), "the result has shape ", shape_, ", but the left operand has ",
                       x.shape());
    if (dtype_ != x.dtype())
      fail<TypeError>(call_.name(), "the result has dtype ", dtype_, ", but the left operand has ",
                      x.dtype());
    const Array* other = given_[1]->array();
    const bool adds = function_ == Function::add || function_ == Function::subtract;
    if (!adds && (is_tracked(&x) || is_tracked(other))) return replace(x);
    Step step(call_.name(), {other}, InPlaceOf{x});
    run(call_, x, true);
    if (!step) return;
    step.added([subtracts = function_ == Function::subtract](Pass& pass) {
      pass.add(0, subtracts ? -pass.gradient() : pass.take_gradient());
    });
  }

 private:
  // A gradient's rule computes with the numbers that it saved, as that of x^n does with n - 1.
  bool has_only_numbers() const {
    return shape_.empty() &&
           std::all_of(given_, given_ + arity(function_), [](const ArrayOrScalar* operand) {
             return operand->array() == nullptr || is_number(*operand->array());
           });
  }

  Array folded() const {
    Array y = owned_number({}, result_dtype(function_, dtype_));
    run(call_.reaching(Space::host), y, false);
    return y;
  }

  // From copies, since the gradient may need the values that are about to be overwritten.
  void replace(const Array& x) const {
    const Array* other = given_[1]->array();
    const ArrayOrScalar second = other != nullptr && may_overlap(*other, x)
                                     ? dense_copy(*other, other->dtype())
                                     : *given_[1];
    assign(call_, x, elementwise(function_, dense_copy(x, x.dtype()), &second));
  }

  Argument argument(int k) const {
    return k < arity(function_) ? Argument{input_name(function_, k), given_[k]->array()}
                                : Argument{"", nullptr};
  }

  // Column-major only if no operand of the full shape disagrees.
  Order order() const {
    Order order = Order::row_major;
    for (int k = 0; k < arity(function_) && shape_.size() > 1; ++k) {
      const Array* array = given_[k]->array();
      if (array == nullptr || array->shape() != shape_) continue;
      order = order_of(*array);
      if (order == Order::row_major) break;
    }
    return order;
  }

  Array number(int k, ElementBytes& element) const {
    const char* name = input_name(function_, k);
    const Scalar& given = given_[k]->scalar();
    const Scalar value = traits(function_).domain == Domain::logical
                             ? Scalar(ScalarAccess::is_nonzero(given))
                             : given;
    element = ScalarAccess::element(value, call_.name(), name, dtype_);
    return borrowed_number(element, dtype_);
  }

  void run(const Executor& exec, const Array& y, bool may_alias) const {
    ElementBytes elements[3];
    std::optional<Array> prepared[3];
    kernels::Mapping mapping{function_, dtype_, y, {}};
    for (int k = 0; k < arity(function_); ++k) {
      const Array* input = given_[k]->array();
      if (input == nullptr) input = &prepared[k].emplace(number(k, elements[k]));
      if (input->shape() != shape_) input = &*(prepared[k] = stretch_to(*input, shape_));
      if (may_alias) input = &*(prepared[k] = apart_from_or_same(call_, *input, y));
      mapping.inputs[k] = input;
    }
    std::fill(mapping.inputs + arity(function_), mapping.inputs + 3, mapping.inputs[0]);
    kernels::map(exec, mapping);
  }

  Function function_;
  Operands given_;
  Call call_;
  Shape shape_;
  DType dtype_ = bool_;
};

// Beyond an integer dtype's range, a bound means the end of that range.
ArrayOrScalar bound_for(const Array& x, const ArrayOrScalar& bound) {
  const Scalar& number = bound.scalar();
  if (bound.array() != nullptr || !is_integer(x.dtype()) || !is_integer(number.kind()) ||
      ScalarAccess::fits(number, x.dtype()))
    return bound;
  if (ScalarAccess::is_negative(number)) return iinfo(x).min;
  return iinfo(x).max;
}

}  // namespace

Array elementwise(Function function, const ArrayOrScalar& a, const ArrayOrScalar* b,
                  const ArrayOrScalar* c) {
  if (is_comparison(function)) {
    if (auto exact = compare_across_ranges(function, a, *b)) return std::move(*exact);
  }
  const bool squares = function == Function::pow && a.array() != nullptr &&
                       is_inexact(a.array()->dtype()) && b->array() == nullptr &&
                       !is_complex(b->scalar().kind()) && b->scalar().as<double>() == 2;
  const ArrayOrScalar* const operands[] = {&a, b, c};
  return Elementwise(traits(function).name, squares ? Function::square : function, operands)
      .into_new();
}

void update(const char* name, StandardFunction function, const Array& x,
            const ArrayOrScalar& other) {
  const ArrayOrScalar left = x;
  const ArrayOrScalar* const operands[] = {&left, &other, nullptr};
  Elementwise(name, static_cast<Function>(function), operands).into(x);
}

Array sigmoid(const Array& x, Destination destination) {
  const Call call("xp::sigmoid", {{"x", &x}}, destination);
  require_floats(call, "x", x);
  Step step(call.name(), {&x}, destination);
  Array y = call.result(step.destination(), x.shape(), x.dtype(), order_of(x));
  const Array input = apart_from_or_same(call, x, y);
  kernels::map(call, Function::sigmoid, y, input, input);
  if (!step) return y;
  const ArrayOrScalar operand = x;
  return record_elementwise(step, call, Function::sigmoid, {&operand, nullptr, nullptr}, y);
}

}  // namespace detail

#define XP_ARGUMENTS_1 x
#define XP_ARGUMENTS_2 x1, &x2
#define XP_DEFINE(name, arity, ...)                                           \
  Array name(XP_DETAIL_OPERANDS_##arity) {                                    \
    return detail::elementwise(detail::Function::name, XP_ARGUMENTS_##arity); \
  }
XP_DETAIL_ELEMENTWISE_FUNCTIONS(XP_DEFINE)

Array where(const Array& condition, const ArrayOrScalar& x1, const ArrayOrScalar& x2) {
  return detail::elementwise(detail::Function::where, condition, &x1, &x2);
}

Array clip(const Array& x, const ClipOptions& options) {
  using namespace detail;
  const Call call("xp::clip", {{"x", &x}});
  require_ordered(call, "x", x);
  if (!options.min && !options.max) return positive(x);
  const ArrayOrScalar first = bound_for(x, options.min ? *options.min : *options.max);
  const ArrayOrScalar second = bound_for(x, options.max ? *options.max : *options.min);
  const Array y = options.min && options.max ? elementwise(Function::clip, x, &first, &second)
                  : options.min              ? maximum(x, first)
                                             : minimum(x, first);
  return is_float(y.dtype()) == is_float(x.dtype()) ? cast_to(y, x.dtype()) : y;
}

Array::operator bool() const { return detail::ScalarAccess::is_nonzero(only_element()); }

}  // namespace xp
