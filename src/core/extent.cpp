// The normal form of a formula is a polynomial with integer coefficients. Its variables, the atoms,
// are named sizes, and the quotients and positive parts that do not reduce to polynomials. No atom
// is ever negative.

#include "core/extent.hpp"

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <iterator>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "core/message.hpp"

namespace xp::detail {
namespace {

using std::int64_t;

// Codes count up from here. The number is no power of two, nor near one, since callers pass those.
constexpr int64_t first_code = -0x5a5a'5a5a'0000'0000;

struct Atom {
  enum class Kind : std::uint8_t { named, quotient, positive_part };
  Kind kind;
  std::string name = {};
  /// These are the codes of the arguments.
  int64_t first = 0;
  int64_t second = 0;

  friend auto operator<=>(const Atom&, const Atom&) = default;
};

// A monomial lists its atoms in order, each as often as its power.
using Monomial = std::vector<Atom>;

// Higher degrees come first, so multiplying two monomials by a third keeps their order.
struct ByDegree {
  bool operator()(const Monomial& a, const Monomial& b) const {
    return a.size() != b.size() ? a.size() > b.size() : a < b;
  }
};
// No coefficient is 0.
using Polynomial = std::map<Monomial, int64_t, ByDegree>;

class Table {
 public:
  static Table& get() {
    // It is never destroyed, since the shape of a static Array may refer to it.
    static auto* const table = new Table;
    return *table;
  }

  int64_t code_of(const Polynomial& formula) {
    if (formula.empty()) return 0;
    if (formula.begin()->first.empty()) return formula.begin()->second;
    const std::lock_guard lock(mutex_);
    const auto known = std::ranges::find(formulas_, formula);
    if (known != formulas_.end()) return first_code + (known - formulas_.begin());
    formulas_.push_back(formula);
    return first_code + std::ssize(formulas_) - 1;
  }

  std::optional<Polynomial> find(int64_t code) {
    const std::lock_guard lock(mutex_);
    if (code < first_code || code >= first_code + std::ssize(formulas_)) return std::nullopt;
    return formulas_[static_cast<std::size_t>(code - first_code)];
  }

 private:
  std::mutex mutex_;
  std::deque<Polynomial> formulas_;
};

Polynomial polynomial_of(Extent extent) {
  if (auto formula = Table::get().find(extent.code())) return std::move(*formula);
  return extent == 0 ? Polynomial() : Polynomial{{{}, extent.code()}};
}

Extent extent_of(const Polynomial& formula) { return Table::get().code_of(formula); }
Extent extent_of(const Atom& atom) { return extent_of(Polynomial{{{atom}, 1}}); }

// Returns total + a b.
int64_t checked_step(int64_t total, int64_t a, int64_t b) {
  if (__builtin_mul_overflow(a, b, &a) || __builtin_add_overflow(total, a, &total))
    fail<ValueError>("xp", "a size overflows 2^63");
  return total;
}

void add_multiple(Polynomial& total, const Polynomial& formula, const Monomial& monomial,
                  int64_t factor) {
  for (const auto& [atoms, coefficient] : formula) {
    Monomial merged;
    std::ranges::merge(atoms, monomial, std::back_inserter(merged));
    total[merged] = checked_step(total[merged], coefficient, factor);
    if (total[merged] == 0) total.erase(merged);
  }
}

// This is long division, which succeeds exactly if the divisor is a factor.
std::optional<Polynomial> exact_quotient(Polynomial rest, const Polynomial& divisor) {
  const auto& [atoms, coefficient] = *divisor.begin();
  Polynomial quotient;
  while (!rest.empty()) {
    const auto [leading, count] = *rest.begin();
    if (count % coefficient != 0 || !std::ranges::includes(leading, atoms)) return std::nullopt;
    Monomial monomial;
    std::ranges::set_difference(leading, atoms, std::back_inserter(monomial));
    quotient[monomial] = count / coefficient;
    add_multiple(rest, divisor, monomial, -(count / coefficient));
  }
  return quotient;
}

int64_t value_of(const Atom& atom, const std::map<std::string, int64_t>& sizes) {
  if (atom.kind == Atom::Kind::named) return sizes.at(atom.name);
  const int64_t first = Extent(atom.first).value(sizes);
  if (atom.kind == Atom::Kind::positive_part) return std::max<int64_t>(first, 0);
  const int64_t second = Extent(atom.second).value(sizes);
  if (second == 0)
    fail<ValueError>("xp", "a size is divided by ", Extent(atom.second).text(), " = 0");
  return divided_up(Extent(first), second).code();
}

std::string text_of(const Atom& atom) {
  if (atom.kind == Atom::Kind::named) return atom.name;
  const std::string first = Extent(atom.first).text();
  if (atom.kind == Atom::Kind::positive_part) return join({"max(", first, ", 0)"});
  return join({"ceil_div(", first, ", ", Extent(atom.second).text(), ")"});
}

}  // namespace

Extent Extent::named(const std::string& name) { return extent_of(Atom{Atom::Kind::named, name}); }

bool Extent::is_in_table() const { return Table::get().find(code_).has_value(); }

Extent Extent::sum(Extent a, Extent b, int sign_of_b) {
  Polynomial total = polynomial_of(a);
  add_multiple(total, polynomial_of(b), {}, sign_of_b);
  return extent_of(total);
}

Extent Extent::product(Extent a, Extent b) {
  Polynomial total;
  for (const auto& [atoms, coefficient] : polynomial_of(a))
    add_multiple(total, polynomial_of(b), atoms, coefficient);
  return extent_of(total);
}

Extent Extent::quotient(Extent a, Extent b) {
  if (const auto exact = exact_quotient(polynomial_of(a), polynomial_of(b)))
    return extent_of(*exact);
  return extent_of(Atom{Atom::Kind::quotient, {}, a.code_, b.code_});
}

// Since max(a, 0) = a + max(-a, 0), only the formula whose first coefficient is positive needs an
// atom. That makes x[1:] and x[:-1] equally long.
Extent Extent::positive_part(Extent a) {
  const Polynomial formula = polynomial_of(a);
  if (std::ranges::all_of(formula, [](const auto& term) { return term.second > 0; })) return a;
  if (formula.begin()->second < 0) return a + positive_part(0 - a);
  return extent_of(Atom{Atom::Kind::positive_part, {}, a.code_});
}

int64_t Extent::value(const std::map<std::string, int64_t>& sizes) const {
  int64_t total = 0;
  for (const auto& [atoms, coefficient] : polynomial_of(*this)) {
    int64_t term = 1;
    for (const Atom& atom : atoms) term = checked_step(0, term, value_of(atom, sizes));
    total = checked_step(total, term, coefficient);
  }
  return total;
}

std::string Extent::text() const {
  if (!is_symbolic()) return std::to_string(code_);
  std::string text;
  for (const auto& [atoms, coefficient] : polynomial_of(*this)) {
    if (!text.empty()) text += coefficient < 0 ? " - " : " + ";
    std::string term = std::to_string(text.empty() ? coefficient : std::abs(coefficient));
    for (const Atom& atom : atoms)
      term = term == "1" ? text_of(atom) : join({term, " * ", text_of(atom)});
    text += term;
  }
  return text;
}

}  // namespace xp::detail
