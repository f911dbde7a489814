#pragma once

// The one definition of each operation, on erased operands. Each runs on the calling thread's
// innermost instance that can reach its operands.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "xp/array.hpp"
#include "xp/detail/instance.hpp"
#include "xp/options.hpp"

namespace xp::detail {

/// Allocates a View of one static type into `slot`.
struct ViewFactory {
  Array (*allocate)(void* slot, const char* label, const Shape& shape, Instance instance);
  void* slot;
  DType dtype;
  Space space;
  Home home;
  int rank;  // negative for a DynRankView
};

/// Where a result goes: into `out`, into a new View, or else into a pooled Array.
struct Destination {
  const Array* out = nullptr;
  const ViewFactory* factory = nullptr;
};

struct PlanState;

/// Indices as the caller gave them, or a plan with its checked copy of them.
struct IndexOperand {
  Array array;
  const PlanState* plan = nullptr;
};

struct ValueOperand {
  Array array;
  std::optional<Scalar> scalar = std::nullopt;
};

/// Holds `owner` until the last Array is gone, or for ever if Kokkos is finalized by then.
Array share(const Descriptor& descriptor, void* owner, void (*release)(void*),
            int (*use_count)(const void*));

/// The tape that a creation call's result joins, or null. Throws unless the request can be met.
Tape* tape_for_leaf(const char* name, bool requires_grad, TapeReference tape,
                    Destination destination);
Array make_leaf(const char* name, Tape& tape, const Array& x);

enum class Order : std::uint8_t { row_major, column_major, strided };
struct ViewRequest {
  DType dtype;
  Space space;
  bool writable;
  Order order;
  std::size_t alignment;
  Shape static_extents;  // 0 where dynamic
};
/// The strides for a View of the requested type; throws unless it can show `array`.
Strides view_strides(const Array& array, const ViewRequest& request);

struct Conversion {
  const char* name;
  std::optional<DType> dtype = std::nullopt;
  std::optional<bool> copy = std::nullopt;
  /// The result must lie in the instance's memory space.
  bool to_instance = false;
  /// The source is a C++ container: it is always copied, and each value must fit the dtype.
  bool literal = false;
  /// The source is a scalar or a list, so the default precision picks a dtype that is not named.
  bool untyped = false;
  /// The result is on no tape.
  bool detaches = false;
};
Array convert(const Array& x, const Conversion& conversion, Destination destination);
/// Uninitialised row-major host memory, into which nested containers are flattened.
Array literal_buffer(const char* name, const Shape& shape, DType dtype);
[[noreturn]] void throw_ragged(const char* name, int axis, std::int64_t expected,
                               std::int64_t found);
[[noreturn]] void throw_always_copies(const char* name);
void require_initialized(const char* name);

Array swapaxes(const Array& x, std::int64_t axis1, std::int64_t axis2);
/// `for_view` refuses negative strides.
Array as_strided(const Array& x, const Shape& shape, const Strides& strides, std::int64_t offset,
                 bool for_view);
Array take_first_n(const Array& x, std::int64_t dim, std::int64_t n);

Array take(const Array& x, const IndexOperand& indices, std::optional<std::int64_t> axis,
           const IndexOptions& options, Destination destination);
Array take_along_axis(const Array& x, const Array& indices, std::int64_t axis,
                      const IndexOptions& options, Destination destination);

enum class Combine : std::uint8_t { sum, maximum, minimum };
void combine_at(Combine kind, const Array& x, const IndexOperand& indices,
                const ValueOperand& values, const IndexOptions& options);
Array scatter_sum(const Array& input, std::int64_t dim, const Array& index, const Array& src,
                  const IndexOptions& options, Destination destination);
Array bincount(const IndexOperand& x, const Array* weights, const BincountOptions& options,
               Destination destination);
void setitem_at(const Array& x, const Array& mask, const ValueOperand& values);

std::shared_ptr<const PlanState> make_plan(const Array& indices, std::int64_t extent,
                                           const IndexOptions& options);
/// A null plan is the empty one.
IndexOperand plan_operand(const PlanState* plan);
const Array& plan_indices(const PlanState* plan);
std::int64_t plan_extent(const PlanState* plan);

enum class Segment : std::uint8_t { sum, max, mean, softmax };
Array segment(Segment kind, const Array& data, const IndexOperand& ids, std::int64_t num_segments,
              const IndexOptions& options, Destination destination);

Array segment_softmax_with(const Array& data, const IndexOperand& ids, std::int64_t num_segments,
                           const SegmentSoftmaxOptions& options, Destination destination);

Array load_npy(const std::string& path, Destination destination);
void save_npy(const std::string& path, const Array& x);

Array sigmoid(const Array& x, Destination destination);

/// The rows of a CRS graph. Raw offsets do not say how many entries there are.
struct Rows {
  Array offsets;
  std::optional<std::int64_t> entries = std::nullopt;
  bool is_checked = false;
};
Array sparse_softmax(const Rows& rows, const Array& logits, const SoftmaxOptions& options,
                     Destination destination);
Array sparse_softmax_backward(const Rows& rows, const Array& y, const Array& dy,
                              const SoftmaxOptions& options, Destination destination);
Array rows_by_length(const Rows& rows, DType dtype, const GraphOptions& options,
                     Destination destination);
[[noreturn]] void throw_other_graph(const char* name, const char* argument);

}  // namespace xp::detail
