#pragma once

// The primitives that make an array from no operand.

#include "kernels/kernels.hpp"
#include "kernels/shared/sequence.hpp"
#include "primitives/apply.hpp"

namespace xp::detail::primitives {

/// Repeats one element, or leaves the memory uninitialised if there is none.
struct Full {
  static constexpr const char* name = "full";
  Shape shape;
  DType dtype;
  std::optional<ElementBytes> element;
  /// This chooses the layout, and changes no value.
  Order order = Order::row_major;

  Attributes attributes() const;
  static Traits traits() { return {.is_elementwise = true, .acts_row_by_row = true}; }
  ArrayType infer(const char* /*call*/, Operands /*operands*/) const { return {dtype, shape}; }
  Array evaluate(Evaluation& evaluation, Operands operands) const;
};

/// A matrix has ones on the diagonal `offset` above the main one, and zeros elsewhere.
struct Eye {
  static constexpr const char* name = "eye";
  Shape shape;
  DType dtype;
  int64_t offset;

  Attributes attributes() const { return {{"shape", shape}, {"dtype", dtype}, {"offset", offset}}; }
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
};

/// Element i is start + i * step modulo 2^64, which the dtype must be able to hold.
struct IntegerSequence {
  static constexpr const char* name = "integer_sequence";
  int64_t count;
  DType dtype;
  uint64_t start;
  uint64_t step;

  Attributes attributes() const {
    return {{"count", Extent(count)}, {"dtype", dtype}, {"start", start}, {"step", step}};
  }
  ArrayType infer(const char* /*call*/, Operands /*operands*/) const { return {dtype, {count}}; }
  Array evaluate(Evaluation& evaluation, Operands operands) const;
};

/// Gives a size as an array of rank 0. Only a capture needs it, for a size that is symbolic.
struct SizeValue {
  static constexpr const char* name = "size";
  int64_t size;
  DType dtype;

  Attributes attributes() const { return {{"size", Extent(size)}, {"dtype", dtype}}; }
  ArrayType infer(const char* /*call*/, Operands /*operands*/) const { return {dtype, {}}; }
  Array evaluate(Evaluation& evaluation, Operands operands) const;
};

/// Spaces floats evenly, or their logarithms. Only a complex dtype reads `imaginary`.
struct RealSequence {
  static constexpr const char* name = "real_sequence";
  int64_t count;
  DType dtype;
  kernels::RealSequence real;
  kernels::RealSequence imaginary = {};

  Attributes attributes() const;
  ArrayType infer(const char* /*call*/, Operands /*operands*/) const { return {dtype, {count}}; }
  Array evaluate(Evaluation& evaluation, Operands operands) const;
};

/// Draws the numbers of one call of a generator. They are a function of the attributes alone.
struct Random {
  enum class Kind : std::uint8_t { uniform, normal, integers, permutation };

  static constexpr const char* name = "random";
  Kind kind;
  Shape shape;
  DType dtype;
  RandomSource source;
  /// Integers lie in [low, low + width) modulo 2^64.
  uint64_t low = 0;
  uint64_t width = 0;
  Order order = Order::row_major;

  Attributes attributes() const;
  ArrayType infer(const char* call, Operands operands) const;
  Array evaluate(Evaluation& evaluation, Operands operands) const;
};

}  // namespace xp::detail::primitives
