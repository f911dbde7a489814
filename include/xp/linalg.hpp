#pragma once

#include <optional>

#include "xp/array.hpp"
#include "xp/axes.hpp"

namespace xp {

/// A count of trailing and leading axes, or a list of axes for each operand.
struct ContractedAxes {
  template <detail::Integer T>
  ContractedAxes(T number) : count(number) {}
  ContractedAxes(const Shape& of_x1, const Shape& of_x2) : first(of_x1), second(of_x2) {}

  std::optional<Int> count;
  Shape first;
  Shape second;
};

struct TensordotOptions {
  ContractedAxes axes = 2;
};

/// Leading axes are batches, and broadcast.
Array matmul(const Array& x1, const Array& x2);
/// Shares memory.
Array matrix_transpose(const Array& x);
Array tensordot(const Array& x1, const Array& x2, const TensordotOptions& options = {});
/// Conjugates `x1`.
Array vecdot(const Array& x1, const Array& x2, const AxisOption<-1>& options = {});

namespace linalg {

using xp::matmul;
using xp::matrix_transpose;
using xp::tensordot;
using xp::vecdot;

struct NormOptions {
  Axes axis = {};
  bool keepdims = false;
  double ord = 2;
};

struct DiagonalOptions {
  Int offset = 0;
};

struct TraceOptions {
  Int offset = 0;
  std::optional<DType> dtype = std::nullopt;
};

Array vector_norm(const Array& x, const NormOptions& options = {});
Array cross(const Array& x1, const Array& x2, const AxisOption<-1>& options = {});
Array outer(const Array& x1, const Array& x2);
/// Shares memory.
Array diagonal(const Array& x, const DiagonalOptions& options = {});
Array trace(const Array& x, const TraceOptions& options = {});

// By elimination with partial pivoting, one thread for each matrix: meant for many small ones.

Array det(const Array& x);
/// A singular matrix is a ValueError, so these two fence.
Array inv(const Array& x);
Array solve(const Array& x1, const Array& x2);

}  // namespace linalg
}  // namespace xp
