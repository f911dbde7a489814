#include "primitives/elimination.hpp"

#include <cmath>

#include "kernels/shared/matrices.hpp"

namespace xp::detail::primitives {
namespace {

// Up to these orders, a thread for each matrix beats a library's call for each.
constexpr int64_t largest_order_for_a_host_thread = 8;
constexpr int64_t largest_order_for_a_device_thread = 32;

enum class Wanted : std::uint8_t { solutions, determinants, logarithms };

// The arrays have one batch axis, along which the matrices may repeat with a stride of 0.
void eliminate_by_library(const Call& call, const Array& matrices, const Array& sides,
                          Wanted wanted, const Array& solutions, const kernels::Eliminated& found) {
  const kernels::MatrixLibrary& library = matrix_library(call);
  const int64_t order = matrices.extent(1);
  const int64_t distinct = matrices.strides()[0] == 0 ? 1 : matrices.extent(0);
  const Array lu = column_major_copy(call, narrow(matrices, 0, 0, distinct), solutions.dtype());
  const Array pivots = call.allocate({distinct, order}, int32);
  const Array status = call.allocate({distinct}, int32);
  library.getrf(call, lu, pivots, status);
  kernels::copy(call, found.singular, stretch_to(status, found.singular.shape()));
  if (solutions.size() > 0) {
    const Array work = column_major_copy(call, sides, solutions.dtype());
    const int64_t count = sides.extent(0);
    library.getrs(call, stretch_to(lu, {count, order, order}), stretch_to(pivots, {count, order}),
                  work);
    kernels::copy(call, solutions, work);
  }
  if (wanted == Wanted::solutions) return;
  const Array diagonal = linalg::diagonal(lu);
  const Array factors = where(pivots == iota(call, order) + 1, diagonal, -diagonal);
  kernels::multiply_pivots(call, stretch_to(factors, {found.singular.size(), order}), found);
}

// Solves copies of the systems, by Gaussian elimination with partial pivoting.
class Elimination {
 public:
  Elimination(const Call& call, const Array& matrices, const Array& sides, Wanted wanted)
      : call_(call),
        batch_(broadcast_pair(call.name(), slice_axes(matrices.shape(), 0, matrices.ndim() - 2),
                              slice_axes(sides.shape(), 0, sides.ndim() - 2))),
        count_(size_of(call.name(), batch_)),
        dtype_(at_least_float(promote(matrices.dtype(), sides.dtype()))),
        found_{call.allocate({count_}, bool_),
               call.allocate({wanted == Wanted::solutions ? 0 : count_}, dtype_)} {
    if (wanted == Wanted::logarithms)
      found_.logarithms = call.allocate({count_}, real_part(dtype_));
    if (suits_library(matrices.extent(-1))) {
      solutions_ = call.allocate(flat_shape(sides), dtype_);
      by_library(flattened(matrices), flattened(sides), wanted);
    } else {
      solutions_ = working_copy(sides);
      kernels::eliminate(call, working_copy(matrices), solutions_, found_);
    }
  }

  /// Finds only what belongs to the matrices themselves.
  Elimination(const Call& call, const Array& matrices, Wanted wanted)
      : Elimination(call, matrices, call.allocate({matrices.extent(-1), 0}, matrices.dtype()),
                    wanted) {}

  Array determinants() const { return reshape(found_.determinants, batch_); }
  Array logarithms() const { return reshape(*found_.logarithms, batch_); }
  Array singular() const { return reshape(found_.singular, batch_); }
  Array solutions() const {
    return reshape(solutions_, joined(batch_, slice_axes(solutions_.shape(), 1, 3)));
  }

 private:
  // Without a library, the threads take matrices of any order.
  bool suits_library(int64_t order) const {
    if (count_ == 0) return false;
    if (call_.space() == Space::host)
      return kernels::has_lapack && order > largest_order_for_a_host_thread;
    return (kernels::has_cusolver || kernels::has_lapack) &&
           order > largest_order_for_a_device_thread;
  }

  void by_library(const Array& matrices, const Array& sides, Wanted wanted) const {
    if (!lacks_matrix_library(call_))
      return eliminate_by_library(call_, matrices, sides, wanted, solutions_, found_);
    Arrays outputs{solutions_, found_.singular, found_.determinants};
    if (found_.logarithms) outputs.push_back(*found_.logarithms);
    through_host(call_, {matrices, sides}, outputs,
                 [&](const Call& host, const Arrays& given, const Arrays& there) {
                   kernels::Eliminated found{there[1], there[2]};
                   if (found_.logarithms) found.logarithms = there[3];
                   eliminate_by_library(host, given[0], given[1], wanted, there[0], found);
                 });
  }

  Shape flat_shape(const Array& matrices) const {
    return {count_, matrices.extent(-2), matrices.extent(-1)};
  }
  Array spread(const Array& matrices) const {
    return stretch_to(matrices, joined(batch_, {matrices.extent(-2), matrices.extent(-1)}));
  }
  Array flattened(const Array& matrices) const {
    return reshape(spread(matrices), flat_shape(matrices));
  }

  // On a GPU the batch moves fastest, so that neighbouring threads read neighbours.
  Array working_copy(const Array& matrices) const {
    Array copy =
        call_.allocate(flat_shape(matrices), dtype_,
                       call_.uses_device_kernels() ? Order::column_major : Order::row_major);
    const Array source = spread(matrices);
    kernels::copy(call_, reshape(copy, source.shape(), {.copy = false}), source);
    return copy;
  }

  const Call& call_;
  Shape batch_;
  int64_t count_;
  DType dtype_;
  kernels::Eliminated found_;
  Array solutions_;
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

ArrayType Determinant::infer(const char* call, Operands operands) {
  return {at_least_float(operands[0].dtype()), square_batch(call, "x", operands[0])};
}

Array Determinant::evaluate(Evaluation& evaluation, Operands operands) {
  return Elimination(evaluation.call(), operands[0], Wanted::determinants).determinants();
}

void Determinant::vjp(Pass& pass) {
  const Array x = pass.operand(0);
  const Array determinants = pass.result();
  const Call call("xp::linalg::det", {{"x", &x}});
  pass.add(0, pass.gradient()(ellipsis, newaxis, newaxis) *
                  apply(call, Cofactors{}, {&x, &determinants}));
}

ArrayType LogDeterminant::infer(const char* call, Operands operands) {
  square_batch(call, "x", operands[0]);
  return {at_least_float(operands[0].dtype()), packing(call, operands[0].shape()).shape()};
}

Array LogDeterminant::evaluate(Evaluation& evaluation, Operands operands) {
  const Elimination elimination(evaluation.call(), operands[0], Wanted::logarithms);
  return concat({elimination.determinants(), elimination.logarithms()}, {std::nullopt});
}

// The logarithm of the determinant has the magnitude's as its real part, and the sign's angle as
// its imaginary part.
void LogDeterminant::vjp(Pass& pass) {
  const Array x = pass.operand(0);
  const Packing layout = packing(gradient_call, x.shape());
  const Arrays gradients = layout.parts(pass.take_gradient());
  Array weights = real_view(gradients[1]);
  if (is_complex(x.dtype()))
    weights = weights + imaginary_unit * imag(gradients[0] * layout.parts(pass.result())[0]);
  pass.add(0, weights(ellipsis, newaxis, newaxis) * matrix_transpose(linalg::inv(x)));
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
  const bool is_benign = static_cast<bool>(
      all(largest(x) * largest(inverse) < (real_part(x.dtype()) == float32 ? 1e3 : 1e6)));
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
  const Elimination elimination(call, operands[0], operands[1], Wanted::solutions);
  return {elimination.solutions(), elimination.singular()};
}

void Solve::vjp(Pass& pass) {
  const Array of_sides = linalg::solve(matrix_transpose(pass.operand(0)), pass.gradient());
  if (pass.needs(0)) pass.add(0, -matmul(of_sides, matrix_transpose(pass.result())));
  pass.add(1, of_sides);
}

}  // namespace xp::detail::primitives
