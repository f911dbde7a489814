#include <algorithm>
#include <cmath>
#include <complex>
#include <limits>

#include "core/wide_int.hpp"
#include "ops/creation_call.hpp"

namespace xp::detail {
namespace {

void require_finite(const Call& call, const char* argument, const Scalar& value) {
  const auto number = value.as<std::complex<double>>();
  if (!std::isfinite(number.real()) || !std::isfinite(number.imag())) {
    fail<ValueError>(call.name(), argument, " = ", value, " is not finite");
  }
}

[[noreturn]] void throw_too_long(const Call& call, const Scalar& start, const Scalar& stop,
                                 const Scalar& step) {
  fail<ValueError>(call.name(), "the length from ", start, " to ", stop, " in steps of ", step,
                   " overflows");
}

int64_t exact_length(const Call& call, const Scalar& start, const Scalar& stop, const Scalar& step,
                     bool inclusive) {
  const WideInt size = exact_integer(step) < 0 ? -exact_integer(step) : exact_integer(step);
  const WideInt distance =
      (exact_integer(stop) - exact_integer(start)) * (exact_integer(step) < 0 ? -1 : 1);
  const WideInt reach = inclusive ? distance : distance - 1;
  if (reach < 0) return 0;
  if (reach / size >= highest<int64_t>) throw_too_long(call, start, stop, step);
  return static_cast<int64_t>(reach / size + 1);
}

int64_t real_length(const CreationCall& call, double start, double stop, double step,
                    bool inclusive) {
  const double steps =
      std::isfinite(stop - start) ? (stop - start) / step : stop / step - start / step;
  if (steps >= 0x1p62) throw_too_long(call, start, stop, step);
  if (step > 0 ? stop < start : stop > start) return 0;
  // The quotient may underflow, but `start` itself is still in the range.
  if (!inclusive)
    return std::max<int64_t>(static_cast<int64_t>(std::ceil(steps)), start != stop ? 1 : 0);
  // An end that rounding puts just short of a whole step, as 0.3 is for 0.1, still counts.
  const double epsilon = call.dtype() == float32 ? std::numeric_limits<float>::epsilon()
                                                 : 4 * std::numeric_limits<double>::epsilon();
  const double rounding = epsilon * std::max(std::abs(start), std::abs(stop)) / std::abs(step);
  return static_cast<int64_t>(std::floor(steps + std::min(rounding, 0.25))) + 1;
}

// At least one end is a symbolic size. The other and the step must be integers.
Array symbolic_steps(const CreationCall& call, const Scalar& start, const Scalar& stop,
                     const Scalar& step, bool inclusive) {
  const auto as_extent = [&](const Scalar& end) {
    if (!is_whole(end))
      fail<ValueError>(call.name(), "beside a symbolic size, ", end, " must be an integer");
    const std::optional<Extent> size = ScalarAccess::symbolic(end);
    return size ? *size : Extent(end.as<int64_t>());
  };
  const int64_t stride = fixed_size(call.name(), as_extent(step).code());
  if (stride == 0) fail<ValueError>(call.name(), "step must not be 0");
  const int64_t sign = stride < 0 ? -1 : 1;
  const Extent distance = (as_extent(stop) - as_extent(start)) * sign + (inclusive ? 1 : 0);
  const Extent count = divided_up(larger(distance, 0), Extent::checked_product(stride, sign));
  return call.composed(iota(call, count) * stride + scalar_of(as_extent(start)));
}

// This is linspace for a symbolic count.
Array symbolic_spacing(const Call& call, double start, double stop, Extent count, bool endpoint) {
  const Array places = iota(call, count);
  const Array intervals =
      filled_with(call, {}, float64, scalar_of(larger(endpoint ? count - 1 : count, 1)));
  const Array values = start + cast_to(places, float64) * ((stop - start) / intervals);
  return where(places == intervals, stop, values);
}

Array stepped(const Creation& creation, const Scalar& start, const Scalar& stop, const Scalar& step,
              bool inclusive) {
  const bool all_integers =
      !is_inexact(start.kind()) && !is_inexact(stop.kind()) && !is_inexact(step.kind());
  const CreationCall call(creation, all_integers ? int64 : float64);
  call.require_dtype(is_integer(call.dtype()) || is_float(call.dtype()),
                     "an integer or a real float");
  if (ScalarAccess::symbolic(start) || ScalarAccess::symbolic(stop))
    return symbolic_steps(call, start, stop, step, inclusive);
  for (const auto& [argument, value] :
       {std::pair{"start", &start}, {inclusive ? "end" : "stop", &stop}, {"step", &step}}) {
    if (is_complex(value->kind()))
      fail<TypeError>(call.name(), argument, " = ", *value, " is complex");
    require_finite(call, argument, *value);
    // An integer beyond 64 bits has lost the digits that the length depends on.
    if (is_integer(call.dtype()) && is_integer(value->kind()) && !is_whole(*value))
      call.element(argument, *value);
  }
  const auto first = start.as<double>();
  const auto stride = step.as<double>();
  if (stride == 0) fail<ValueError>(call.name(), "step must not be 0");

  const bool all_whole = is_whole(start) && is_whole(stop) && is_whole(step);
  const int64_t length = all_whole && (all_integers || is_integer(call.dtype()))
                             ? exact_length(call, start, stop, step, inclusive)
                             : real_length(call, first, stop.as<double>(), stride, inclusive);
  if (length == 0) return call.full({0});
  call.element("start", start);

  if (is_integer(call.dtype())) {
    if (!is_whole(step))
      fail<ValueError>(call.name(), "step = ", step, " is not a whole number, as ", call.dtype(),
                       " needs");
    const WideInt last = exact_integer(start) + WideInt{length - 1} * exact_integer(step);
    call.element("the last element", to_scalar(last));
    return call.make(primitives::IntegerSequence{length, call.dtype(),
                                                 static_cast<uint64_t>(exact_integer(start)),
                                                 static_cast<uint64_t>(exact_integer(step))});
  }
  const bool halved = !std::isfinite(static_cast<double>(length - 1) * stride);
  const double last = 2 * (first / 2 + static_cast<double>(length - 1) * (stride / 2));
  require_finite(call, "the last element", last);
  call.element("the last element", last);
  return call.make(primitives::RealSequence{
      length, call.dtype(), {first, halved ? stride / 2 : stride, halved}});
}

kernels::RealSequence spaced(double start, double stop, int64_t count, bool endpoint) {
  const auto intervals = static_cast<double>(std::max<int64_t>(endpoint ? count - 1 : count, 1));
  const bool halved = !std::isfinite(stop - start);
  return {.start = start,
          .step = (halved ? stop / 2 - start / 2 : stop - start) / intervals,
          .halved = halved,
          .last = endpoint && count > 1 ? std::optional(stop) : std::nullopt};
}

}  // namespace

Array make_arange(const Creation& creation, const Scalar& start, const Scalar& stop,
                  const Scalar& step) {
  return stepped(creation, start, stop, step, false);
}

Array make_range(const Creation& creation, const Scalar& start, const Scalar& end,
                 const Scalar& step) {
  return stepped(creation, start, end, step, true);
}

Array make_linspace(const Creation& creation, const Scalar& start, const Scalar& stop,
                    bool endpoint) {
  const CreationCall call(
      creation, is_complex(start.kind()) || is_complex(stop.kind()) ? complex128 : float64);
  call.require_dtype(is_inexact(call.dtype()), "a floating type");
  require_finite(call, "start", start);
  require_finite(call, "stop", stop);
  call.element("start", start);
  call.element("stop", stop);
  const auto from = start.as<std::complex<double>>();
  const auto to = stop.as<std::complex<double>>();
  if (is_symbolic(creation.shape) && !is_complex(call.dtype())) {
    return call.composed(
        symbolic_spacing(call, from.real(), to.real(), extent_of(creation.shape, 0), endpoint));
  }
  const int64_t count = creation.shape[0];
  return call.make(primitives::RealSequence{count, call.dtype(),
                                            spaced(from.real(), to.real(), count, endpoint),
                                            spaced(from.imag(), to.imag(), count, endpoint)});
}

Array make_logspace(const Creation& creation, double start, double stop, bool endpoint,
                    double base) {
  const CreationCall call(creation, float64);
  call.require_dtype(is_float(call.dtype()), "float32 or float64");
  require_finite(call, "start", start);
  require_finite(call, "stop", stop);
  require_finite(call, "base", base);
  if (base <= 0) fail<ValueError>(call.name(), "base = ", Scalar(base), " is not positive");
  if (is_symbolic(creation.shape)) {
    return call.composed(
        pow(base, symbolic_spacing(call, start, stop, extent_of(creation.shape, 0), endpoint)));
  }
  const int64_t count = creation.shape[0];
  kernels::RealSequence exponents = spaced(start, stop, count, endpoint);
  exponents.base = base;
  const double last = exponents.last.value_or(
      start + static_cast<double>(count - 1) * exponents.step * (exponents.halved ? 2 : 1));
  for (const double exponent : {start, last}) {
    const double power = std::pow(base, exponent);
    if (count > 0 && (std::isinf(power) || !ScalarAccess::fits(power, call.dtype()))) {
      fail<ValueError>(call.name(), Scalar(base), " to the power ", Scalar(exponent),
                       " does not fit ", call.dtype());
    }
  }
  return call.make(primitives::RealSequence{count, call.dtype(), exponents});
}

}  // namespace xp::detail
