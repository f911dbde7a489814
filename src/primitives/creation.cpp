#include "primitives/creation.hpp"

#include <array>
#include <bit>

#include "primitives/composition.hpp"

namespace xp::detail::primitives {
namespace {

// Returns the real or the imaginary parts of a complex array of rank 1.
Array complex_part(const Array& y, int part) {
  Descriptor descriptor = ArrayAccess::descriptor(y);
  descriptor.dtype = real_part(y.dtype());
  return restride(ArrayAccess::make(descriptor), y.shape(), {2 * y.strides()[0]}, part);
}

}  // namespace

Attributes Full::attributes() const {
  std::optional<Shape> bits;
  if (element) bits = Shape(std::bit_cast<std::array<int64_t, 2>>(*element));
  return {{"shape", shape}, {"dtype", dtype}, {"bits", bits}};
}

Array Full::evaluate(Evaluation& evaluation, Operands /*operands*/) const {
  Array y = evaluation.result(order);
  if (element) kernels::fill(evaluation.call(), y, *element);
  return y;
}

ArrayType Eye::infer(const char* call, Operands /*operands*/) const {
  if (shape.size() != 2) fail<ShapeError>(call, "the shape must have two axes, but is ", shape);
  return {dtype, shape};
}

Array Eye::evaluate(Evaluation& evaluation, Operands /*operands*/) const {
  Array y = evaluation.result();
  kernels::fill(evaluation.call(), y, {});
  kernels::fill(evaluation.call(), linalg::diagonal(y, {offset}),
                ScalarAccess::element(1, evaluation.name(), "one", dtype));
  return y;
}

Array IntegerSequence::evaluate(Evaluation& evaluation, Operands /*operands*/) const {
  Array y = evaluation.result();
  kernels::integer_sequence(evaluation.call(), y, start, step);
  return y;
}

Array SizeValue::evaluate(Evaluation& evaluation, Operands /*operands*/) const {
  const ElementBytes element =
      ScalarAccess::element(scalar_of(size), evaluation.name(), "a size", dtype);
  return Full{{}, dtype, element}.evaluate(evaluation, {});
}

Attributes RealSequence::attributes() const {
  return {{"count", Extent(count)},
          {"dtype", dtype},
          {"start", real.start},
          {"step", real.step},
          {"halved", real.halved},
          {"last", real.last},
          {"base", real.base},
          {"imaginary_start", imaginary.start},
          {"imaginary_step", imaginary.step},
          {"imaginary_halved", imaginary.halved},
          {"imaginary_last", imaginary.last}};
}

Array RealSequence::evaluate(Evaluation& evaluation, Operands /*operands*/) const {
  Array y = evaluation.result();
  const bool has_parts = is_complex(dtype);
  kernels::real_sequence(evaluation.call(), has_parts ? complex_part(y, 0) : y, real);
  if (has_parts) kernels::real_sequence(evaluation.call(), complex_part(y, 1), imaginary);
  return y;
}

Attributes Random::attributes() const {
  constexpr const char* kinds[] = {"uniform", "normal", "integers", "permutation"};
  return {{"kind", kinds[static_cast<int>(kind)]},
          {"shape", shape},
          {"dtype", dtype},
          {"seed", source.seed},
          {"call", source.call},
          {"stream", source.stream},
          {"low", low},
          {"width", width}};
}

ArrayType Random::infer(const char* call, Operands /*operands*/) const {
  if (size_of(call, shape) > most_random_elements)
    fail<ValueError>(call, "the shape ", shape, " is past the limit of 2^41 numbers in one call");
  return {dtype, shape};
}

Array Random::evaluate(Evaluation& evaluation, Operands /*operands*/) const {
  const Call& call = evaluation.call();
  Array y = evaluation.result(order);
  if (kind == Kind::integers) {
    kernels::random_integers(call, source, {low, width, rejected_draws(width)}, y);
  } else if (kind == Kind::permutation) {
    kernels::random_permutation(call, source, y);
  } else {
    kernels::random_reals(call, source,
                          kind == Kind::normal ? Distribution::normal : Distribution::uniform, y);
  }
  return y;
}

}  // namespace xp::detail::primitives
