
#include "primitives/elementwise.hpp"
#include "ops/comparison.hpp"
#include "xp/precision.hpp"

namespace xp {
namespace detail {
namespace {

const char* input_name(Function function, int input) {
  if (arity(function) == 1) return "x";
  constexpr const char* names[3][3] = {
      {"x1", "x2"}, {"condition", "x1", "x2"}, {"x", "min", "max"}};
  return names[arity(function) == 2 ? 0 : (function == Function::where ? 1 : 2)][input];
}

// One element-wise call. It finds the dtype to compute in, and makes operands of the numbers.
class Elementwise {
 public:
  using Given = const ArrayOrScalar* const (&)[3];

  Elementwise(const char* name, Function function, Given given)
      : map_{function, bool_},
        call_(name, {argument(given, 0), argument(given, 1), argument(given, 2)}) {
    Promotion promotion;
    bool any_array = false;
    for (int k = 0; k < arity(function); ++k) {
      if (function != Function::where || k > 0) promotion.include(dtype_like(*given[k]));
      operands_[k] = given[k]->array();
      any_array |= operands_[k] != nullptr;
    }
    if (!any_array) fail<TypeError>(call_.name(), "one operand at least must be an array");
    const Domain domain = traits(function).domain;
    if (domain != Domain::logical) map_.dtype = promotion.dtype();
    if (domain == Domain::floating || domain == Domain::real_floating)
      map_.dtype = at_least_float(map_.dtype);
    for (int k = 0; k < arity(function); ++k) {
      if (operands_[k] == nullptr) operands_[k] = number(k, given[k]->scalar());
    }
  }

  Array into_new() const { return apply(call_, map_, operands()); }

  void into_first() const {
    const Array& x = *operands_[0];
    const ArrayType type = map_.infer(call_.name(), operands());
    call_.require_writable("the left operand", x);
    if (type.shape != x.shape())
      fail<ShapeError>(call_.name(), "the result has shape ", type.shape,
                       ", but the left operand has ", x.shape());
    if (type.dtype != x.dtype())
      fail<TypeError>(call_.name(), "the result has dtype ", type.dtype,
                      ", but the left operand has ", x.dtype());
    apply(call_, map_, operands(), in_place_of(x));
  }

 private:
  Operands operands() const { return std::span(operands_, arity(map_.function)); }

  Argument argument(Given given, int k) const {
    return k < arity(map_.function) ? Argument{input_name(map_.function, k), given[k]->array()}
                                    : Argument{"", nullptr};
  }

  const Array* number(int k, const Scalar& given) {
    if (ScalarAccess::symbolic(given)) {
      return &numbers_[k].emplace(
          number_operand(call_, "a size", given, is_bool(map_.dtype) ? int64 : map_.dtype));
    }
    const Scalar value = traits(map_.function).domain == Domain::logical
                             ? Scalar(ScalarAccess::is_nonzero(given))
                             : given;
    elements_[k] =
        ScalarAccess::element(value, call_.name(), input_name(map_.function, k), map_.dtype);
    return &numbers_[k].emplace(borrowed_number(elements_[k], map_.dtype));
  }

  primitives::Map map_;
  Call call_;
  const Array* operands_[3] = {};
  ElementBytes elements_[3];
  std::optional<Array> numbers_[3];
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
                       !is_complex(b->scalar().kind()) && !ScalarAccess::symbolic(b->scalar()) &&
                       b->scalar().as<double>() == 2;
  const ArrayOrScalar* const operands[] = {&a, b, c};
  return Elementwise(traits(function).name, squares ? Function::square : function, operands)
      .into_new();
}

void update(const char* name, StandardFunction function, const Array& x,
            const ArrayOrScalar& other) {
  const ArrayOrScalar left = x;
  const ArrayOrScalar* const operands[] = {&left, &other, nullptr};
  Elementwise(name, static_cast<Function>(function), operands).into_first();
}

Array sigmoid(const Array& x, Destination destination) {
  const Call call("xp::sigmoid", {{"x", &x}}, destination);
  require_floats(call, "x", x);
  return apply(call, primitives::Map{Function::sigmoid, x.dtype()}, {&x}, destination);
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

Array::operator bool() const {
  if (detail::is_placeholder(*this)) {
    constexpr const char* call = "the truth value of an xp::Array";
    return static_cast<bool>(detail::Capture::required(call).value_of(call, *this));
  }
  return detail::ScalarAccess::is_nonzero(only_element());
}

}  // namespace xp
