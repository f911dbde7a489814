#include <cmath>

#include "kernels/shared/matrices.hpp"
#include "ops/elementwise_gradients.hpp"

namespace xp {
namespace detail {
namespace {

Shape square_batch(const Call& call, const char* argument, const Array& x) {
  if (x.ndim() < 2 || x.extent(-1) != x.extent(-2))
    fail<ShapeError>(call.name(), argument, " must hold square matrices, but has shape ",
                     x.shape());
  return slice_axes(x.shape(), 0, x.ndim() - 2);
}

// Solves copies of the systems.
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

  Array solutions() const {
    if (any(singular_)) {
      fail<ValueError>(call_.name(), "the matrix",
                       subscript(batch_, argmax(singular_).item<int64_t>()), " is singular");
    }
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

// The gradient of each determinant.
Array cofactors(const Array& x, const Array& determinants) {
  const Call call("xp::linalg::det", {{"x", &x}});
  if (all(determinants))
    return determinants(ellipsis, newaxis, newaxis) * matrix_transpose(linalg::inv(x));
  const int64_t n = x.extent(-1);
  const Array place = iota(call, n)(ellipsis, newaxis);
  const Array others = reshape(iota(call, n - 1) + (iota(call, n - 1) >= place), {n * (n - 1)});
  const Array struck = take_valid(take_valid(reshape(x, {-1, n, n}), others, 1), others, 2);
  const Array minors =
      linalg::det(swapaxes(reshape(struck, {struck.shape()[0], n, n - 1, n, n - 1}), 2, 3));
  return reshape(where((place + iota(call, n)) % 2, -minors, minors), x.shape());
}

// Its gradient is 0 at the origin, where that of the square root is not finite.
Array euclidean_norm(const Call& call, const Array& x, const SumOptions& options) {
  Step step(call.name(), {&x});
  Array y = sqrt(sum(square(x), {.axis = options.axis, .keepdims = true}));
  if (step) {
    y = step.result(y, [input = step.save(x), norms = step.save(y)](Pass& pass) {
      pass.add(0, input * reusing(Function::divide_or_zero, pass.take_gradient(), norms));
    });
  }
  return options.keepdims ? y
                          : squeeze(y, resolve_axes(call.name(), "axis", options.axis, x.ndim()));
}

}  // namespace
}  // namespace detail

using namespace detail;

Array linalg::det(const Array& x) {
  const Call call("xp::linalg::det", {{"x", &x}});
  square_batch(call, "x", x);
  Step step(call.name(), {&x});
  Array y = Elimination(call, x, call.allocate({x.extent(-1), 0}, x.dtype())).determinants();
  if (!step) return y;
  return step.result(y, [input = step.save(x), determinants = step.save(y)](Pass& pass) {
    pass.add(0, pass.gradient()(ellipsis, newaxis, newaxis) * cofactors(input, determinants));
  });
}

Array linalg::solve(const Array& x1, const Array& x2) {
  const Call call("xp::linalg::solve", {{"x1", &x1}, {"x2", &x2}});
  square_batch(call, "x1", x1);
  require_axes(call, "x2", x2);
  if (x2.ndim() == 1) return solve(x1, x2(ellipsis, newaxis))(ellipsis, 0);
  if (x2.extent(-2) != x1.extent(-1))
    fail<ShapeError>(call.name(), "x1 has shape ", x1.shape(), ", but x2 has ", x2.extent(-2),
                     " rows");
  Step step(call.name(), {&x1, &x2});
  Array y = Elimination(call, x1, x2).solutions();
  if (!step) return y;
  return step.result(y, [matrices = step.save(x1),
                         solutions = step.needs(0) ? step.save(y) : Array()](Pass& pass) {
    const Array of_sides = solve(matrix_transpose(matrices), pass.gradient());
    if (pass.needs(0)) pass.add(0, -matmul(of_sides, matrix_transpose(solutions)));
    pass.add(1, of_sides);
  });
}

Array linalg::inv(const Array& x) {
  const Call call("xp::linalg::inv", {{"x", &x}});
  square_batch(call, "x", x);
  const Array positions = iota(call, x.extent(-1));
  return solve(x, positions(ellipsis, newaxis) == positions);
}

Array linalg::trace(const Array& x, const TraceOptions& options) {
  const Call call("xp::linalg::trace", {{"x", &x}});
  return sum(diagonal(x, {options.offset}), {.axis = -1, .dtype = options.dtype});
}

Array linalg::vector_norm(const Array& x, const NormOptions& options) {
  const Call call("xp::linalg::vector_norm", {{"x", &x}});
  const double ord = options.ord;
  if (std::isnan(ord)) fail<ValueError>(call.name(), "ord is NaN");
  const Array values = cast_to(x, at_least_float(x.dtype()));
  const SumOptions summed{options.axis, real_part(values.dtype()), options.keepdims};
  if (ord == 0) return sum(cast_to(values, bool_), summed);
  if (ord == 2)
    return euclidean_norm(call, is_complex(values.dtype()) ? abs(values) : values, summed);
  if (ord == 1 || (ord > 0 && values.size() == 0)) return sum(abs(values), summed);
  if (std::isinf(ord)) return (ord > 0 ? max : min)(abs(values), {options.axis, options.keepdims});
  if (!is_tracked(&values)) return pow(sum(pow(abs(values), ord), summed), 1 / ord);

  // A power of 0 may have no finite slope, so zeros stay out of both powers and get the gradient 0.
  const auto power = [](const Array& base, double exponent) {
    const Array is_zero = base == 0;
    return where(is_zero, std::pow(0.0, exponent), pow(where(is_zero, 1, base), exponent));
  };
  return power(sum(power(abs(values), ord), summed), 1 / ord);
}

}  // namespace xp
