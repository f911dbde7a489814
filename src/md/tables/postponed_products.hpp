#pragma once

// A table gives its values as a product with a basis. That product can wait for as long as what
// follows is linear in them: until the edges have been summed, or even until a layer's weights,
// into which the basis is then multiplied once and for all.

#include <map>
#include <optional>

#include "md/tables/factoring.hpp"
#include "program/frame.hpp"

namespace xp::detail::md {

/// Follows factored values through an energy as it is written again, under capture.
class PostponedProducts {
 public:
  explicit PostponedProducts(program::Frame& frame) : frame_(frame) {}

  /// Gives the frame a value that a table has.
  void note(program::ValueId value, const Factored& factors);
  /// Applies one operation, both as it is and to any factors of its operands. Whichever form
  /// nothing reads in the end is dropped as dead work.
  void evaluate(program::ValueId value);

 private:
  /// Stands for the product of `weights`, along one axis, with the rows of `basis`.
  struct Postponed {
    Array weights;
    /// This has real elements.
    Array basis;
    /// This is negative, so that broadcasting leaves it alone.
    int axis = -1;

    Array value() const;
  };

  Array elements_of(program::ValueId fixed);
  const Postponed* factors_of(program::ValueId value);
  Shape shape_with(program::ValueId value, int axis, Extent extent);
  Array applied(program::ValueId value, int position, const Array& operand);

  std::optional<Postponed> through(program::ValueId value, int position, const Postponed& given);
  std::optional<Postponed> through_view(program::ValueId value, const Postponed& given);
  std::optional<Postponed> through_map(program::ValueId value, int position,
                                       const Postponed& given);
  std::optional<Postponed> through_product(program::ValueId value, int position,
                                           const Postponed& given);
  std::optional<Postponed> through_sum(program::ValueId value, int position,
                                       const Postponed& given);
  Postponed through_concatenation(program::ValueId value);

  program::Frame& frame_;
  const program::Constants constants_{frame_.graph()};
  std::map<program::ValueId, Postponed> known_;
};

}  // namespace xp::detail::md
