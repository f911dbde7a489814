#include "program/passes/channels.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "primitives/creation.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/gathers.hpp"
#include "primitives/products.hpp"
#include "primitives/scatters.hpp"
#include "program/own_primitives.hpp"
#include "program/passes/channel_axes.hpp"
#include "program/passes/rewriter.hpp"

namespace xp::detail::program {
namespace {

using namespace primitives;

// A search for channels starts from each value that is this wide.
constexpr int64_t wide_row = 8192;
constexpr int64_t fewest_channels = 8;
// This bounds the operations that all searches look at, and so the time to plan.
constexpr int64_t most_channel_visits = 400'000;
// A constant factor with channels is written out term by term, if it has no more for each channel.
constexpr int64_t most_terms_of_a_channel = int64_t{1} << 20;

using Choices = std::map<ValueId, Channels>;

// Chooses the operations whose channels go into the lanes.
class ChannelFinder {
 public:
  explicit ChannelFinder(const Graph& graph) : graph_(graph), users_(graph.operations.size()) {
    for (ValueId value = 0; value < graph.size(); ++value) {
      for (const ValueId operand : graph[value].operands) users_[operand].push_back(value);
    }
  }

  Choices run() {
    std::vector<ValueId> seeds;
    for (ValueId value = 0; value < graph_.size(); ++value) {
      if (width(value) >= wide_row && !is_view(value)) seeds.push_back(value);
    }
    std::ranges::stable_sort(seeds, std::greater(), [&](ValueId seed) { return width(seed); });
    for (const ValueId seed : seeds) {
      if (!chosen_.contains(seed)) chosen_.merge(best_group_around(seed));
    }
    return std::move(chosen_);
  }

 private:
  int64_t width(ValueId value) const {
    const std::optional<RowLayout> rows = symbolic_rows_of(graph_[value].type.shape);
    return rows ? rows->width() : 0;
  }
  bool is_view(ValueId value) const {
    return !graph_[value].primitive || graph_[value].primitive->traits().is_view;
  }

  // The channels have an axis of their own in the value, or in one next to it.
  std::set<int64_t> likely_counts(ValueId seed) const {
    std::vector<ValueId> near = users_[seed];
    near.insert(near.end(), graph_[seed].operands.begin(), graph_[seed].operands.end());
    near.push_back(seed);
    std::set<int64_t> counts;
    for (const ValueId value : near) {
      if (width(value) == 0) continue;
      for (const int64_t extent : row_shape_of(graph_[value].type.shape)) {
        if (extent >= fewest_channels) counts.insert(extent);
      }
    }
    return counts;
  }

  // What crosses a group's border goes through memory, so it must be small beside what stays
  // inside. Of equal groups, that with the most channels has the least code.
  Choices best_group_around(ValueId seed) {
    Choices best;
    int64_t best_gain = 1;
    for (const int64_t count : likely_counts(seed)) {
      for (const Channels channels : places_for(count, row_shape_of(graph_[seed].type.shape))) {
        Choices group = group_around(seed, channels);
        if (const int64_t gain = gain_of(group); gain >= best_gain) {
          best_gain = gain;
          best = std::move(group);
        }
      }
    }
    return best;
  }

  std::optional<std::vector<Channels>> operands_if_free(ValueId value, Channels channels) {
    if (++visits_ > most_channel_visits || chosen_.contains(value)) return std::nullopt;
    std::optional<std::vector<Channels>> all = operand_channels(graph_, value, channels);
    if (!all || graph_[value].as<MatrixProduct>() == nullptr) return all;
    // Weights that make the channels out of a few numbers are best used as one dense matrix.
    for (int k = 0; k < 2; ++k) {
      const Shape& shape = graph_[graph_[value].operands[k]].type.shape;
      if (!(*all)[k] || is_symbolic(shape)) continue;
      if ((!(*all)[1 - k] && width(value) <= most_rows / 4) ||
          width(value) / channels.count * shape[shape.size() - 1 - k] > most_terms_of_a_channel)
        return std::nullopt;
    }
    return all;
  }

  Choices group_around(ValueId seed, Channels first) {
    Choices group;
    std::vector<std::pair<ValueId, Channels>> open{{seed, first}};
    while (!open.empty()) {
      const auto [value, channels] = open.back();
      open.pop_back();
      const auto of_operands =
          group.contains(value) ? std::nullopt : operands_if_free(value, channels);
      if (!of_operands) continue;
      group[value] = channels;
      for (std::size_t k = 0; k < of_operands->size(); ++k) {
        if ((*of_operands)[k]) open.emplace_back(graph_[value].operands[k], (*of_operands)[k]);
      }
      for (const ValueId user : users_[value]) {
        if (group.contains(user) || width(user) == 0) continue;
        for (const Channels place :
             places_for(first.count, row_shape_of(graph_[user].type.shape))) {
          if (takes(user, place, value, channels)) open.emplace_back(user, place);
        }
      }
    }
    return group;
  }

  // Whether a user that has its channels in this place reads the operand with its own.
  bool takes(ValueId user, Channels place, ValueId operand, Channels own) {
    const auto all = operands_if_free(user, place);
    const std::vector<ValueId>& operands = graph_[user].operands;
    return all && (*all)[std::ranges::find(operands, operand) - operands.begin()] == own;
  }

  int64_t gain_of(const Choices& group) const {
    int64_t inside = 0;
    std::set<ValueId> border;
    for (const auto& [value, channels] : group) {
      if (width(value) >= wide_row && !is_view(value)) inside += width(value);
      const std::vector<Channels> of_operands = *operand_channels(graph_, value, channels);
      for (std::size_t k = 0; k < of_operands.size(); ++k) {
        const auto source = group.find(graph_[value].operands[k]);
        if (source == group.end() || source->second != of_operands[k])
          border.insert(graph_[value].operands[k]);
      }
      if (std::ranges::count(graph_.outputs, value) > 0 ||
          std::ranges::any_of(users_[value], [&](ValueId user) { return !group.contains(user); }))
        border.insert(value);
    }
    for (const ValueId value : border) inside -= 2 * width(value);
    return inside;
  }

  const Graph& graph_;
  std::vector<std::vector<ValueId>> users_;
  Choices chosen_;
  int64_t visits_ = 0;
};

// Writes the chosen operations along an axis of positions times channels, which are called lanes.
// Each also gets its old form back, for any other user.
class ChannelWriter {
 public:
  ChannelWriter(const Graph& graph, Choices chosen)
      : graph_(graph), chosen_(std::move(chosen)), new_(graph) {}

  Graph run() {
    return new_.rewritten([&](ValueId value, std::vector<ValueId> operands) {
      if (!chosen_.contains(value))
        return new_.simplest(new_.add_like(graph_[value], std::move(operands)));
      rows_ = *symbolic_rows_of(graph_[value].type.shape);
      channels_ = chosen_.at(value);
      return moved_back(in_lanes_[value] = in_lanes(value, operands), graph_[value].type.shape);
    });
  }

 private:
  Extent lanes() const { return Extent::sealed(rows_.length * channels_.count); }

  // Returns the shape of a row without its channels.
  static Shape thinned(const Shape& row_shape, Channels channels) {
    if (!channels) return row_shape;
    const int axis = axis_of(channels, row_shape);
    return with_extent(row_shape, axis, row_shape[axis] / channels.count);
  }
  Shape along_lanes(const Shape& thin, int axis) const {
    return with_extent(thin, axis, lanes() * thin[axis]);
  }

  ValueId permuted(ValueId value, const Shape& split, const Shape& axes) {
    return new_.add_simplest(Permute{axes}, {new_.reshaped(value, split)});
  }

  // Takes a value of shape (lanes, elements) to a shape with the lanes along another axis.
  ValueId shaped(ValueId matrix, const Shape& thin, int axis) {
    const int64_t before = size_of(program_call, slice_axes(thin, 0, axis));
    const int64_t after = size_of(program_call, thin) / before;
    return new_.reshaped(
        before == 1 ? matrix : permuted(matrix, {lanes().code(), before, after}, {1, 0, 2}),
        along_lanes(thin, axis));
  }

  // Returns a value with a long axis as (length, elements).
  ValueId as_matrix(ValueId value) {
    const RowLayout rows = *symbolic_rows_of(new_.shape_of(value));
    const int64_t before = size_of(program_call, slice_axes(rows.row_shape, 0, rows.axis));
    if (before > 1)
      value = permuted(value, {before, rows.length.code(), rows.width() / before}, {1, 0, 2});
    return new_.reshaped(value, {rows.length.code(), rows.width()});
  }

  // The permutation is stored by a region along the old axis, and the last reshape is then a view.
  ValueId moved_into_lanes(ValueId value, Channels channels) {
    const RowLayout rows = *symbolic_rows_of(new_.shape_of(value));
    const int64_t thin = rows.width() / channels.count;
    const ValueId by_channel = new_.reshaped(
        permuted(as_matrix(value),
                 {rows.length.code(), thin / channels.stride, channels.count, channels.stride},
                 {0, 2, 1, 3}),
        {rows.length.code(), rows.width()});
    return shaped(new_.reshaped(by_channel, {lanes().code(), thin}),
                  thinned(rows.row_shape, channels), rows.axis);
  }

  ValueId moved_back(ValueId value, const Shape& shape) {
    const int64_t thin = rows_.width() / channels_.count;
    const ValueId matrix =
        permuted(as_matrix(value),
                 {rows_.length.code(), channels_.count, thin / channels_.stride, channels_.stride},
                 {0, 2, 1, 3});
    const int64_t before = size_of(program_call, slice_axes(rows_.row_shape, 0, rows_.axis));
    return new_.reshaped(
        before == 1
            ? matrix
            : permuted(matrix, {rows_.length.code(), before, rows_.width() / before}, {1, 0, 2}),
        shape);
  }

  // Returns, for each lane, its position if `axis` is 0, or its channel if that is 1.
  ValueId origin_of_lanes(int axis) {
    const Shape grid{rows_.length.code(), channels_.count};
    const ValueId numbers =
        new_.add_simplest(IntegerSequence{extent_of(grid, axis).code(), int64, 0, 1}, {});
    return new_.reshaped(
        new_.broadcast(new_.reshaped(numbers, with_extent(grid, 1 - axis, 1)), grid),
        {lanes().code()});
  }

  // Returns fixed weights as (elements, channels). The lanes of a tile then read consecutive
  // numbers.
  ValueId table_of(ValueId weights, Channels channels) {
    const int64_t thin = new_.count_of(weights) / channels.count;
    return new_.reshaped(
        permuted(weights, {thin / channels.stride, channels.count, channels.stride}, {0, 2, 1}),
        {thin, channels.count});
  }
  ValueId for_each_lane(ValueId table) {
    return new_.add(Gather{1, {}}, {table, origin_of_lanes(1)});
  }
  ValueId transposed(ValueId matrix) { return new_.add_simplest(Permute{{1, 0}}, {matrix}); }

  // Returns an operand's row without the channels, with as many axes as the result has.
  Shape thin_and_aligned(ValueId operand, Channels channels) const {
    Shape shape = thinned(row_shape_of(new_.shape_of(operand)), channels);
    while (shape.size() < rows_.row_shape.size()) shape = joined({1}, shape);
    return shape;
  }

  ValueId operand_in_lanes(ValueId old, ValueId operand, Channels channels) {
    if (const auto source = chosen_.find(old);
        source != chosen_.end() && source->second == channels)
      return in_lanes_.at(old);
    const std::optional<RowLayout> rows = symbolic_rows_of(new_.shape_of(operand));
    if (rows && channels) return moved_into_lanes(operand, channels);
    if (rows) {
      return shaped(new_.add(Gather{0, {}}, {as_matrix(operand), origin_of_lanes(0)}),
                    rows->row_shape, rows->axis);
    }
    if (!channels) return operand;
    return shaped(transposed(for_each_lane(table_of(operand, channels))),
                  thin_and_aligned(operand, channels), rows_.axis);
  }

  // A constant factor that differs between channels is often sparse, with the same zeros in all. So
  // each lane reads only the other entries, and the product is a list of terms.
  std::optional<ValueId> product_by_terms(int k, ValueId weights, Channels channels,
                                          ValueId other) {
    if (new_[weights].type.dtype != new_[other].type.dtype) return std::nullopt;
    const Array split = reshape(*new_[weights].constant, {-1, channels.count, channels.stride});
    const Array entries = reshape(matrix_transpose(split), {-1, channels.count});
    const Call call(program_call, {});
    const auto numbered = [&](const Shape& shape, int axis_of_terms) {
      return expand_dims(reshape(iota(call, size_of(program_call, shape)), shape), axis_of_terms);
    };
    const Shape thin = thinned(rows_.row_shape, channels_);
    // These have the axes (batch..., rows, inner, columns).
    std::vector<Array> terms = broadcast_arrays(
        {numbered(thin_and_aligned(weights, channels), k == 0 ? -1 : -3),
         numbered(row_shape_of(new_.shape_of(other)), k == 0 ? -3 : -1), numbered(thin, -2)});
    const Array counts = any(entries != 0, {.axis = 1})(terms[0]);
    for (Array& numbers : terms) numbers = numbers(counts);
    if (terms[0].size() == 0 || terms[0].size() > most_rows) return std::nullopt;

    const DType dtype = entries.dtype();
    const auto [used, places] = unique_inverse(terms[0]);
    const ValueId factors =
        new_.add(Gather{0, {}}, {for_each_lane(new_.add_constant(take_valid(entries, used, 0))),
                                 new_.add_constant(contiguous(places))});
    const ValueId picked =
        new_.add(Gather{0, {}}, {transposed(as_matrix(other)), new_.add_constant(terms[1])});
    const ValueId sums = new_.add(
        Scatter{Combine::sum, {}},
        {new_.filled({dtype, {size_of(program_call, thin), lanes().code()}}, 0),
         new_.add_constant(terms[2]), new_.add(Map{Function::multiply, dtype}, {factors, picked})});
    return shaped(transposed(sums), thin, rows_.axis);
  }

  ValueId in_lanes(ValueId value, const std::vector<ValueId>& given) {
    const Operation& operation = graph_[value];
    const std::vector<Channels> channels = *operand_channels(graph_, value, channels_);
    const auto operand = [&](std::size_t k) {
      return operand_in_lanes(operation.operands[k], given[k], channels[k]);
    };
    const Shape shape = along_lanes(thinned(rows_.row_shape, channels_), rows_.axis);
    if (operation.as<Reshape>() != nullptr) return new_.reshaped(operand(0), shape);
    if (operation.as<Broadcast>() != nullptr) return new_.broadcast(operand(0), shape);
    for (int k = 0; k < 2 && operation.as<MatrixProduct>() != nullptr; ++k) {
      if (!new_[given[k]].constant || !channels[k] || shape.size() == max_rank) continue;
      if (const auto sums = product_by_terms(k, given[k], channels[k], operand(1 - k)))
        return *sums;
    }
    std::vector<ValueId> operands;
    operands.reserve(given.size());
    for (std::size_t k = 0; k < given.size(); ++k) operands.push_back(operand(k));
    return new_.add_like(operation, std::move(operands));
  }

  const Graph& graph_;
  Choices chosen_;
  Rewriter new_;
  std::map<ValueId, ValueId> in_lanes_;
  // These describe the operation that is being rewritten.
  RowLayout rows_{0, 0, {}};
  Channels channels_;
};

}  // namespace

Graph with_channels_in_lanes(Graph graph) {
  Choices chosen = ChannelFinder(graph).run();
  if (chosen.empty()) return graph;
  return ChannelWriter(graph, std::move(chosen)).run();
}

}  // namespace xp::detail::program
