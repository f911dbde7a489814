#pragma once

// An extent is a number, or a formula in named sizes that are not known yet, such as 3 * atoms.
// Both fit in the integers of a Shape: a formula is stored once in a table, and its entry's number
// is offset into a range of negative values. Formulas are brought into a normal form first, so ==
// on those integers tells whether two extents are known to be equal, and shape rules compare them
// as they would numbers. Only arithmetic has to go through this class.

#include <cstdint>
#include <map>
#include <string>

namespace xp::detail {

class Extent {
 public:
  /// Takes a number, or the code of a formula as a Shape holds it.
  Extent(std::int64_t code) : code_(code) {}
  /// Returns a size that may be any number from 0 on. One name always gives the same size.
  static Extent named(const std::string& name);

  std::int64_t code() const { return code_; }
  bool is_symbolic() const { return code_ < -(std::int64_t{1} << 61) && is_in_table(); }
  /// A formula is never known to be negative.
  bool is_negative() const { return code_ < 0 && !is_symbolic(); }

  /// Returns the number that it stands for, given a value for each of its names.
  std::int64_t value(const std::map<std::string, std::int64_t>& sizes) const;
  std::string text() const;

  friend bool operator==(Extent, Extent) = default;
  /// On numbers these are the plain operations, which the caller must keep from overflowing.
  friend Extent operator+(Extent a, Extent b) {
    return plain(a, b) ? a.code_ + b.code_ : sum(a, b, 1);
  }
  friend Extent operator-(Extent a, Extent b) {
    return plain(a, b) ? a.code_ - b.code_ : sum(a, b, -1);
  }
  friend Extent operator*(Extent a, Extent b) {
    return plain(a, b) ? a.code_ * b.code_ : product(a, b);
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
    return quotient(a, b);
  }

 private:
  static bool plain(Extent a, Extent b) { return !a.is_symbolic() && !b.is_symbolic(); }
  bool is_in_table() const;
  static Extent sum(Extent a, Extent b, int sign_of_b);
  static Extent product(Extent a, Extent b);
  static Extent quotient(Extent a, Extent b);
  static Extent positive_part(Extent a);

  std::int64_t code_;
};

}  // namespace xp::detail
