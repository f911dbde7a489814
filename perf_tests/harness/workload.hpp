#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/operand.hpp"

namespace xp_perf {

using Call = std::function<void()>;

/// One problem: its data, its right answer, and the implementations that compete on it.
struct Workload {
  std::string operation;  ///< Tells the Python peers what to compute.
  int axis = 0;           ///< The axis that the index or the rows run along.
  std::vector<Operand> inputs;
  Operand result;
  std::map<std::string, Call> implementations;

  /// Brings the latest result into `result`, for a call that allocates its own.
  Call collect;

  /// The bytes of the result before a call. Empty unless the operation is in place.
  std::vector<char> initial;
  /// Set where a second call on the same destination would find less to do.
  bool restore_between_calls = false;

  std::vector<double> expected;  ///< Row-major, whatever the result's layout.
  double relative_tolerance = 0;
  double absolute_tolerance = 0;
  /// Judges a random result, in place of `expected`. Returns what is wrong, or nothing.
  std::function<std::string()> find_fault;
};

/// Uploads an operand that has been filled on the host.
void add_input(Workload& workload, const Operand& operand);

/// Names the result, and returns its expected value, zeroed, for the reference to fill.
Matrix<double> expect_result(Workload& workload, const Operand& result);

/// The same for an in-place destination: also an input, and the expected value starts from it.
Matrix<double> expect_update(Workload& workload, const Operand& destination);

/// Resets an in-place destination. Any other result is poisoned, so a skipped element shows.
void restore_result(const Workload& workload);

/// Describes the first thing wrong with the result, or returns nothing.
std::string check_result(const Workload& workload);

std::size_t input_bytes(const Workload& workload);

}  // namespace xp_perf
