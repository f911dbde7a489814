#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace xp_perf {

/// Host data seen as (everything else, last axis). A vector has one column.
template <class T>
struct Matrix {
  T* data;
  std::size_t rows;
  std::size_t columns;
  std::size_t row_stride;
  std::size_t column_stride;

  T& operator()(std::size_t row, std::size_t column = 0) const {
    return data[row * row_stride + column * column_stride];
  }
  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  std::span<T> flat() const { return {data, rows * columns}; }
};

/// A contiguous View and its host mirror, with the type erased so the harness needs no Kokkos.
struct Operand {
  std::string name;
  std::string dtype;  ///< As NumPy names it.
  std::vector<std::size_t> shape;
  bool column_major = false;
  std::size_t bytes = 0;
  void* device = nullptr;
  void* host = nullptr;  ///< The same as `device` on a host back end.
  std::shared_ptr<void> device_owner;
  std::shared_ptr<void> host_owner;

  std::size_t columns() const { return shape.size() > 1 ? shape.back() : 1; }
  std::size_t rows() const { return shape.size() > 2 ? shape[0] * shape[1] : shape[0]; }
};

template <class T>
Matrix<T> on_host(const Operand& operand) {
  T* const data = static_cast<T*>(operand.host);
  const std::size_t rows = operand.rows();
  const std::size_t columns = operand.columns();
  if (operand.column_major) return {data, rows, columns, 1, rows};
  return {data, rows, columns, columns, 1};
}

}  // namespace xp_perf
