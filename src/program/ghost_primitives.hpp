#pragma once

// The two primitives by which a program on one rank of an MD code reaches its ghost atoms. Each is
// the other's gradient. They call back into that code, so no file may hold them.

#include <functional>

#include "primitives/apply.hpp"

namespace xp::detail::program {

/// While one exists, the primitives on its thread exchange rows through its two functions.
class GhostExchange {
 public:
  using Step = std::function<void(const Array& rows)>;

  /// The functions must outlive it.
  GhostExchange(const Step& forward_step, const Step& reverse_step);
  ~GhostExchange();
  GhostExchange(const GhostExchange&) = delete;
  GhostExchange& operator=(const GhostExchange&) = delete;

  const Step& forward;
  const Step& reverse;

 private:
  const GhostExchange* outer_;
};

/// Takes a row for each owned atom, and gives `rows` rows, of which the ghosts' are their owners'.
struct ToGhosts {
  static constexpr const char* name = "to_ghosts";
  int64_t rows;

  Attributes attributes() const { return {{"rows", Extent(rows)}}; }
  ArrayType infer(const char* call, Operands operands) const;
  static Array evaluate(Evaluation& evaluation, Operands operands);
  static void vjp(Pass& pass);
};

/// Takes a row for every atom, and gives the first `rows`, with those of their ghosts added.
struct FromGhosts {
  static constexpr const char* name = "from_ghosts";
  int64_t rows;

  Attributes attributes() const { return {{"rows", Extent(rows)}}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
  static void vjp(Pass& pass);
};

}  // namespace xp::detail::program
