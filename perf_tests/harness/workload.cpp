#include "harness/workload.hpp"

#include <cmath>
#include <cstdint>
#include <cstring>
#include <sstream>
#include <stdexcept>

#include "harness/device.hpp"

namespace xp_perf {
namespace {

template <class T, class Visit>
void visit_matrix(const Matrix<T>& matrix, const Visit& visit) {
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    for (std::size_t column = 0; column < matrix.columns; ++column) {
      visit(row * matrix.columns + column, static_cast<double>(matrix(row, column)));
    }
  }
}

/// Calls `visit(row-major position, value)` for each element of the host mirror.
template <class Visit>
void visit_elements(const Operand& operand, const Visit& visit) {
  if (operand.dtype == "float32") return visit_matrix(on_host<float>(operand), visit);
  if (operand.dtype == "float64") return visit_matrix(on_host<double>(operand), visit);
  if (operand.dtype == "int64") return visit_matrix(on_host<std::int64_t>(operand), visit);
  throw std::logic_error("a result of dtype " + operand.dtype + " cannot be checked");
}

}  // namespace

void add_input(Workload& workload, const Operand& operand) {
  upload(operand);
  workload.inputs.push_back(operand);
}

Matrix<double> expect_result(Workload& workload, const Operand& result) {
  workload.result = result;
  workload.expected.assign(result.rows() * result.columns(), 0.0);
  return {workload.expected.data(), result.rows(), result.columns(), result.columns(), 1};
}

Matrix<double> expect_update(Workload& workload, const Operand& destination) {
  add_input(workload, destination);
  const char* const bytes = static_cast<const char*>(destination.host);
  workload.initial.assign(bytes, bytes + destination.bytes);
  const Matrix<double> expected = expect_result(workload, destination);
  visit_elements(destination, [&](std::size_t at, double value) { expected.data[at] = value; });
  return expected;
}

void restore_result(const Workload& workload) {
  constexpr int nan_byte = 0xFF;
  fence();
  if (workload.initial.empty()) {
    std::memset(workload.result.host, nan_byte, workload.result.bytes);
  } else {
    std::memcpy(workload.result.host, workload.initial.data(), workload.result.bytes);
  }
  upload(workload.result);
}

std::string check_result(const Workload& workload) {
  if (workload.collect) workload.collect();
  download(workload.result);
  if (workload.find_fault) return workload.find_fault();

  std::size_t wrong = 0;
  std::ostringstream message;
  message.precision(17);
  visit_elements(workload.result, [&](std::size_t at, double value) {
    const double expected = workload.expected[at];
    const double allowed =
        workload.absolute_tolerance + workload.relative_tolerance * std::abs(expected);
    if (std::abs(value - expected) <= allowed) return;
    if (wrong == 0) message << "element " << at << " is " << value << ", not " << expected;
    ++wrong;
  });
  if (wrong > 0) message << " (" << wrong << " of " << workload.expected.size() << " are wrong)";
  return message.str();
}

std::size_t input_bytes(const Workload& workload) {
  std::size_t total = 0;
  for (const Operand& input : workload.inputs) total += input.bytes;
  return total;
}

}  // namespace xp_perf
