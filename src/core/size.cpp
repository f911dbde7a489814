#include "xp/size.hpp"

#include <ostream>

#include "core/message.hpp"

namespace xp {
namespace {

using detail::Extent;

Extent formula(Size size) { return std::int64_t{Int(size)}; }
Size as_size(Extent extent) { return Size(Int(extent)); }

[[noreturn]] void throw_undecided(Size a, const char* relation, Size b) {
  detail::fail<StateError>("xp::Size", "whether ", formula(a), relation, formula(b),
                           " is known only when the program runs, so the answer would freeze a "
                           "size; choose between arrays with xp::where");
}

}  // namespace

Size operator+(Size a, Size b) { return as_size(Extent::checked_sum(formula(a), formula(b), 1)); }
Size operator-(Size a, Size b) { return as_size(Extent::checked_sum(formula(a), formula(b), -1)); }
Size operator*(Size a, Size b) { return as_size(Extent::checked_product(formula(a), formula(b))); }

// A formula has only quotients that round up, and floor(a / b) = ceil((a + 1) / b) - 1.
Size operator/(Size a, Size b) {
  if (formula(-b).is_never_negative())
    detail::fail<ValueError>("xp::Size", "the divisor ", formula(b), " is not positive");
  if (const auto exact = Extent::exact_quotient(formula(a), formula(b))) return as_size(*exact);
  const auto divided_up = [&](Size dividend) {
    return as_size(Extent::checked_quotient(formula(dividend), formula(b)));
  };
  if (formula(-a).is_never_negative()) return -divided_up(-a);
  const Size above_zero = formula(a + 1).is_never_negative() ? a : as_size(larger(formula(a), 0));
  return divided_up(above_zero + 1) - 1 - divided_up(above_zero - a);
}

Size operator%(Size a, Size b) { return a - a / b * b; }

bool operator==(Size a, Size b) {
  if (formula(a) == formula(b)) return true;
  if (!a.is_symbolic() && !b.is_symbolic()) return false;
  if (formula(a - b).is_negative() || formula(b - a).is_negative()) return false;
  throw_undecided(a, " == ", b);
}

bool operator<(Size a, Size b) {
  if (!a.is_symbolic() && !b.is_symbolic()) return a.code_ < b.code_;
  if (formula(a - b).is_negative()) return true;
  if (formula(a - b).is_never_negative()) return false;
  throw_undecided(a, " < ", b);
}

std::ostream& operator<<(std::ostream& stream, Size size) { return stream << formula(size).text(); }

}  // namespace xp
