#pragma once

// An extent is a number, or a formula in named sizes that are not known yet, such as 3 * atoms.
// Both fit in the integers of a Shape: a formula is stored once in a table, and its entry's number
// is offset into a range of negative values. Formulas are brought into a normal form first, so ==
// on those integers tells whether two extents are known to be equal.
//
// A Shape refuses to give a formula out as an integer. Code that a capture runs through therefore
// reads extents with `extent_of`, and any other code fails with a StateError, never silently.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "xp/array.hpp"

namespace xp::detail {

class Extent {
 public:
  /// A formula is a sum of terms, each a coefficient times its factors. No factor is negative.
  struct Factor {
    enum class Kind : std::uint8_t { named, quotient, positive_part, sealed };
    Kind kind;
    std::string name = {};
    /// These are the codes of the arguments.
    std::int64_t first = 0;
    std::int64_t second = 0;

    friend auto operator<=>(const Factor&, const Factor&) = default;
  };
  struct Term {
    std::int64_t coefficient;
    std::vector<Factor> factors;
  };
  using Values = std::map<std::string, Extent>;

  /// Takes a number, or the code of a formula as a Shape holds it.
  Extent(std::int64_t code) : code_(code) {}
  /// Returns a size that may be any number from 0 on. One name always gives the same size.
  static Extent named(const std::string& name);
  /// Returns a size of the same value, whose formula is hidden from arithmetic. It must not be
  /// negative. Only a plan has such sizes, and a file has no form for them.
  static Extent sealed(Extent size);

  std::int64_t code() const { return code_; }
  operator Int() const { return code_; }
  bool is_symbolic() const { return is_size_code(code_); }
  /// These two are true only if they hold at every value of the names.
  bool is_negative() const { return is_symbolic() ? (-1 - *this).is_never_negative() : code_ < 0; }
  bool is_never_negative() const { return is_symbolic() ? has_only_positive_terms() : code_ >= 0; }

  /// Returns it with a value put in for each name. A name that has none is a StateError.
  Extent with(const Values& values) const;
  std::vector<Term> terms() const;
  /// Returns the names that it depends on, some perhaps twice.
  std::vector<std::string> names() const;
  std::string text() const;

  friend bool operator==(Extent, Extent) = default;
  /// On numbers these are the plain operations, which the caller must keep from overflowing.
  friend Extent operator+(Extent a, Extent b) {
    return plain(a, b) ? a.code_ + b.code_ : checked_sum(a, b, 1);
  }
  friend Extent operator-(Extent a, Extent b) {
    return plain(a, b) ? a.code_ - b.code_ : checked_sum(a, b, -1);
  }
  friend Extent operator*(Extent a, Extent b) {
    return plain(a, b) ? a.code_ * b.code_ : checked_product(a, b);
  }
  friend Extent larger(Extent a, Extent b) {
    if (plain(a, b)) return a.code_ < b.code_ ? b : a;
    return b + positive_part(a - b);
  }
  friend Extent smaller(Extent a, Extent b) {
    if (plain(a, b)) return a.code_ < b.code_ ? a : b;
    return a - positive_part(a - b);
  }
  /// Divides `a`, which is not negative, by a positive `b`, and rounds up.
  friend Extent divided_up(Extent a, Extent b) {
    if (plain(a, b)) return a.code_ == 0 || b.code_ == 1 ? a.code_ : (a.code_ - 1) / b.code_ + 1;
    return checked_quotient(a, b);
  }

  /// These throw a ValueError for an overflow or an operand out of range, on numbers too.
  static Extent checked_sum(Extent a, Extent b, std::int64_t times_b);
  static Extent checked_product(Extent a, Extent b);
  static Extent checked_quotient(Extent a, Extent b);
  /// Returns a / b if b is a factor of a.
  static std::optional<Extent> exact_quotient(Extent a, Extent b);

 private:
  static bool plain(Extent a, Extent b) { return !a.is_symbolic() && !b.is_symbolic(); }
  static Extent positive_part(Extent a);
  bool has_only_positive_terms() const;

  std::int64_t code_;
};

/// The table of formulas never shrinks. While one of these lives, its thread gets a ValueError once
/// it has made more formulas, or longer ones, than any real program needs.
class FormulaAllowance {
 public:
  FormulaAllowance();
  FormulaAllowance(const FormulaAllowance&) = delete;
  FormulaAllowance& operator=(const FormulaAllowance&) = delete;
  ~FormulaAllowance();
};

/// These read an extent that may be symbolic. The axis must exist, and may count from the end.
inline Extent extent_of(const Shape& shape, int axis) {
  return ShapeAccess::code(shape, axis < 0 ? axis + shape.size() : axis);
}
inline Extent extent_of(const Array& array, int axis) { return extent_of(array.shape(), axis); }

}  // namespace xp::detail
