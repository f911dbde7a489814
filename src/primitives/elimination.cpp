#include "primitives/elimination.hpp"

#include "kernels/shared/matrices.hpp"
#include "primitives/composition.hpp"

namespace xp::detail::primitives {
namespace {

// Solves copies of the systems, by Gaussian elimination with partial pivoting.
class Elimination {
 public:
  Elimination(const Call& call, const Array& matrices, const Array& sides)
      : call_(call),
        batch_(broadcast_pair(call.name(), slice_axes(matrices.shape(), 0, matrices.ndim() - 2),
                              slice_axes(sides.shape(), 0, sides.ndim() - 2))),
        dtype_(at_least_float(promote(matrices.dtype(), sides.dtype()))),
        sides_(working_copy(sides)),
        determinants_(call.allocate({sides_.shape()[0]}, dtype_)),
        singular_(call.allocate({sides_.shape()[0]}, bool_)) {
    kernels::eliminate(call, working_copy(matrices), sides_, determinants_, singular_);
  }

  Array determinants() const { return reshape(determinants_, batch_); }

  Array singular() const { return reshape(singular_, batch_); }
  Array solutions() const {
    return reshape(sides_, joined(batch_, slice_axes(sides_.shape(), 1, 3)));
  }

 private:
  // On a GPU the batch moves fastest, so that neighbouring threads read neighbours.
  Array working_copy(const Array& matrices) const {
    const Shape one{matrices.extent(-2), matrices.extent(-1)};
    Array copy =
        call_.allocate(joined({size_of(call_.name(), batch_)}, one), dtype_,
                       call_.uses_device_kernels() ? Order::column_major : Order::row_major);
    kernels::copy(call_, reshape(copy, joined(batch_, one), {.copy = false}),
                  stretch_to(matrices, joined(batch_, one)));
    return copy;
  }

  const Call& call_;
  Shape batch_;
  DType dtype_;
  Array sides_;
  Array determinants_;
  Array singular_;
};

Array cofactors_by_inverse(const Array& inverse, const Array& determinants) {
  return determinants(ellipsis, newaxis, newaxis) * matrix_transpose(inverse);
}

// This takes n^2 determinants for each matrix, but is exact for a singular one, at any order.
Array cofactors_by_minors(const Array& x) {
  const Call call("xp::linalg::det", {{"x", &x}});
  const int64_t n = x.extent(-1);
  if (n == 0) return dense_copy(x, x.dtype());
  const Array place = iota(call, n)(ellipsis, newaxis);
  const Array others = reshape(iota(call, n - 1) + (iota(call, n - 1) >= place), {n * (n - 1)});
  const Array struck = take_valid(take_valid(reshape(x, {-1, n, n}), others, 1), others, 2);
  const Array minors =
      linalg::det(swapaxes(reshape(struck, {extent_of(struck, 0), n, n - 1, n, n - 1}), 2, 3));
  return reshape(where((place + iota(call, n)) % 2, -minors, minors), x.shape());
}

}  // namespace

Shape square_batch(const char* call, const char* argument, const Array& x) {
  if (x.ndim() < 2 || extent_of(x, -1) != extent_of(x, -2))
    fail<ShapeError>(call, argument, " must hold square matrices, but has shape ", x.shape());
  return slice_axes(x.shape(), 0, x.ndim() - 2);
}

ArrayType Determinant::infer(const char* call, Operands operands) {
  return {at_least_float(operands[0].dtype()), square_batch(call, "x", operands[0])};
}

Array Determinant::evaluate(Evaluation& evaluation, Operands operands) {
  const Call& call = evaluation.call();
  const Array& x = operands[0];
  return Elimination(call, x, call.allocate({x.extent(-1), 0}, x.dtype())).determinants();
}

void Determinant::vjp(Pass& pass) {
  const Array x = pass.operand(0);
  const Array determinants = pass.result();
  const Call call("xp::linalg::det", {{"x", &x}});
  pass.add(0, pass.gradient()(ellipsis, newaxis, newaxis) *
                  apply(call, Cofactors{}, {&x, &determinants}));
}

ArrayType Cofactors::infer(const char* call, Operands operands) {
  square_batch(call, "x", operands[0]);
  return {operands[1].dtype(), operands[0].shape()};
}

Array Cofactors::evaluate(Evaluation& /*evaluation*/, Operands operands) {
  const Array& x = operands[0];
  return all(operands[1]) ? cofactors_by_inverse(linalg::inv(x), operands[1])
                          : cofactors_by_minors(x);
}

// The gradient of det(x) inv(x) is a difference of terms that grow with the condition number, so
// the minors serve wherever they are cheap, and wherever a third of the digits would be lost.
Array Cofactors::composed(Operands operands) {
  const Array& x = operands[0];
  // A capture cannot look at the values.
  if (x.extent(-1) <= cheap_minors || is_capturing() || !all(operands[1]))
    return cofactors_by_minors(x);
  const Array inverse = linalg::inv(x);
  const auto largest = [](const Array& matrices) {
    return max(abs(matrices.detach()), {{-2, -1}});
  };
  const bool is_benign =
      static_cast<bool>(all(largest(x) * largest(inverse) < (x.dtype() == float32 ? 1e3 : 1e6)));
  return is_benign ? cofactors_by_inverse(inverse, operands[1]) : cofactors_by_minors(x);
}

ArrayType Solve::infer(const char* call, Operands operands) {
  const Array& matrices = operands[0];
  const Array& sides = operands[1];
  const Shape batch = square_batch(call, "x1", matrices);
  require_matrices(call, "x2", sides);
  if (extent_of(sides, -2) != extent_of(matrices, -1)) {
    fail<ShapeError>(call, "x1 has shape ", matrices.shape(), ", but x2 has ", extent_of(sides, -2),
                     " rows");
  }
  return {at_least_float(promote(matrices.dtype(), sides.dtype())),
          joined(broadcast_pair(call, batch, slice_axes(sides.shape(), 0, sides.ndim() - 2)),
                 {extent_of(sides, -2), extent_of(sides, -1)})};
}

Array Solve::evaluate(Evaluation& evaluation, Operands operands) {
  const auto [solutions, singular] = attempt(evaluation.call(), operands);
  if (any(singular)) {
    fail<ValueError>(evaluation.call().name(), "the matrix",
                     subscript(singular.shape(), argmax(singular).item<int64_t>()), " is singular");
  }
  return solutions;
}

std::pair<Array, Array> Solve::attempt(const Call& call, Operands operands) {
  const Elimination elimination(call, operands[0], operands[1]);
  return {elimination.solutions(), elimination.singular()};
}

void Solve::vjp(Pass& pass) {
  const Array of_sides = linalg::solve(matrix_transpose(pass.operand(0)), pass.gradient());
  if (pass.needs(0)) pass.add(0, -matmul(of_sides, matrix_transpose(pass.result())));
  pass.add(1, of_sides);
}

}  // namespace xp::detail::primitives
