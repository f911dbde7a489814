#include "program/passes/channel_axes.hpp"

#include <algorithm>

#include "primitives/elementwise.hpp"
#include "primitives/products.hpp"
#include "primitives/reductions.hpp"
#include "program/own_primitives.hpp"

namespace xp::detail::program {
namespace {

using namespace primitives;

// This bounds the search for the divisors of an extent.
constexpr int64_t widest_row_with_channels = int64_t{1} << 26;
constexpr int no_axis = -1;

int64_t elements_after(const Shape& shape, int axis) {
  return size_of(program_call, slice_axes(shape, axis + 1, shape.size()));
}

// Says where an axis of an operation's result comes from in one operand.
class AxisSources {
 public:
  AxisSources(const Graph& graph, ValueId value) : graph_(graph), operation_(graph[value]) {}

  // Returns `no_axis` if the operand repeats along it, and nothing if the operation works along it.
  std::optional<int> operator()(int axis, int k) const {
    const Shape& shape = graph_[operation_.operands[k]].type.shape;
    const int from_end = operation_.type.shape.size() - axis;
    const int aligned = shape.size() - from_end;
    const int broadcast = aligned >= 0 && extent_of(shape, aligned) != 1 ? aligned : no_axis;
    if (operation_.as<Map>() != nullptr || operation_.as<Convert>() != nullptr ||
        operation_.as<FlatRoot>() != nullptr || operation_.as<Broadcast>() != nullptr)
      return broadcast;
    if (operation_.as<MatrixProduct>() != nullptr)
      return from_end > 2 ? broadcast : (k == 2 - from_end ? aligned : no_axis);
    if (const auto* permute = operation_.as<Permute>())
      return static_cast<int>(permute->axes[axis]);
    if (const auto* reduce = operation_.as<Reduce>()) return through(*reduce, axis);
    if (operation_.has_symbolic_attributes) return std::nullopt;
    const auto unless_it_is = [&](int own, int source) {
      return own == axis ? std::nullopt : std::optional(source);
    };
    if (const auto* slice = operation_.as<SliceAxis>()) return unless_it_is(slice->axis, axis);
    if (const auto* join = operation_.as<Concatenate>()) return unless_it_is(join->axis, axis);
    if (const auto* select = operation_.as<Select>()) return axis < select->axis ? axis : axis + 1;
    if (const auto* put = operation_.as<Replace<SliceAxis>>())
      return unless_it_is(put->view.axis, axis);
    if (const auto* put = operation_.as<Replace<Select>>())
      return unless_it_is(put->view.axis, k == 1 && axis > put->view.axis ? axis - 1 : axis);
    return std::nullopt;
  }

 private:
  static int through(const Reduce& reduce, int axis) {
    const AxisSet reduced = axis_set(reduce.axes);
    for (int source = 0; source <= axis && !reduce.keeps_axes; ++source)
      axis += reduced[source] ? 1 : 0;
    return axis;
  }

  const Graph& graph_;
  const Operation& operation_;
};

std::optional<std::vector<Channels>> through_reshape(const RowLayout& own, const Shape& source,
                                                     Channels channels) {
  const std::optional<RowLayout> other = symbolic_rows_of(source);
  const auto from_long_axis = [](const RowLayout& layout) {
    return elements_after(layout.row_shape, layout.axis - 1);
  };
  if (!other || other->length != own.length || other->width() != own.width() ||
      from_long_axis(*other) != from_long_axis(own) || axis_of(channels, other->row_shape) < 0)
    return std::nullopt;
  return std::vector{channels};
}

}  // namespace

std::optional<RowLayout> symbolic_rows_of(const Shape& shape) {
  if (!is_symbolic(shape) || is_empty(shape)) return std::nullopt;
  std::optional<RowLayout> layout = layout_of(shape, widest_row_with_channels);
  if (layout->is_flat || !layout->length.is_never_negative()) return std::nullopt;
  return layout;
}

Shape row_shape_of(const Shape& shape) {
  return is_symbolic(shape) ? symbolic_rows_of(shape)->row_shape : shape;
}

int axis_of(Channels channels, const Shape& row_shape) {
  for (int axis = 0; axis < row_shape.size(); ++axis) {
    const int64_t after = elements_after(row_shape, axis);
    if (channels.stride % after == 0 &&
        row_shape[axis] % (channels.count * (channels.stride / after)) == 0)
      return axis;
  }
  return no_axis;
}

std::vector<Channels> places_for(int64_t count, const Shape& row_shape) {
  std::vector<Channels> places;
  for (int axis = 0; axis < row_shape.size(); ++axis) {
    const int64_t others = row_shape[axis] % count == 0 ? row_shape[axis] / count : 0;
    const int64_t after = elements_after(row_shape, axis);
    for (int64_t divisor = 1; divisor * divisor <= others; ++divisor) {
      if (others % divisor != 0) continue;
      places.push_back({count, divisor * after});
      if (divisor * divisor < others) places.push_back({count, others / divisor * after});
    }
  }
  return places;
}

std::optional<std::vector<Channels>> operand_channels(const Graph& graph, ValueId value,
                                                      Channels channels) {
  const Operation& operation = graph[value];
  const std::optional<RowLayout> own = symbolic_rows_of(operation.type.shape);
  if (!own || !operation.primitive) return std::nullopt;
  if (operation.as<Reshape>() != nullptr)
    return through_reshape(*own, graph[operation.operands[0]].type.shape, channels);
  // A factor with channels gets the long axis, and so that must be in the batch.
  const bool is_product = operation.as<MatrixProduct>() != nullptr;
  const bool can_spread = !is_product || own->axis < own->row_shape.size() - 2;

  const int axis = axis_of(channels, own->row_shape);
  const int64_t inner = channels.stride / elements_after(own->row_shape, axis);
  const AxisSources source_of(graph, value);
  std::vector<Channels> all;
  for (int k = 0; k < std::ssize(operation.operands); ++k) {
    const Shape& shape = graph[operation.operands[k]].type.shape;
    const std::optional<int> long_source = source_of(own->axis, k);
    const std::optional<int> source = source_of(axis, k);
    if (!long_source || !source || is_empty(shape)) return std::nullopt;
    const std::optional<RowLayout> other = symbolic_rows_of(shape);
    if (is_symbolic(shape) ? !other || other->axis != *long_source
                           : *source != no_axis && !can_spread)
      return std::nullopt;
    all.push_back(
        *source == no_axis
            ? Channels{}
            : Channels{channels.count, inner * elements_after(row_shape_of(shape), *source)});
  }
  return all.empty() ? std::nullopt : std::optional(all);
}

}  // namespace xp::detail::program
