#include "program/streaming/analysis.hpp"

#include <algorithm>
#include <numeric>

#include "primitives/creation.hpp"
#include "primitives/elementwise.hpp"
#include "primitives/gathers.hpp"
#include "primitives/products.hpp"
#include "primitives/reductions.hpp"
#include "primitives/scans.hpp"
#include "primitives/scatters.hpp"
#include "primitives/segments.hpp"
#include "primitives/subscripts.hpp"
#include "program/own_primitives.hpp"

namespace xp::detail::program {
namespace {

using namespace primitives;

// An axis of fixed extent streams from this length on.
constexpr int64_t long_axis = 4096;
// This bounds the terms of one product, and so the time to plan them.
constexpr int64_t most_terms = int64_t{1} << 19;

// A view only rearranges a table of rows.
constexpr int64_t views_for_a_row = 16;
// A term takes about as long as this many entries of a dense matrix.
constexpr int64_t entries_for_a_term = 4;
// For each element, these take about as long as so many terms.
constexpr int64_t work_of_a_costly_function = 6;
constexpr int64_t work_of_a_gather = 3;
// Matrices of a position's own that are this large in every direction leave the cache anyway, and a
// batched call reuses their elements in registers.
constexpr int64_t large_matrix_side = 32;

constexpr const char* mixes_positions = "it mixes the positions along its long axis";

bool is_row_dtype(DType dtype) {
  return is_float(dtype) || dtype == int32 || dtype == int64 || dtype == bool_;
}

int64_t nonzero_entries(const Array& constant) {
  return visit_float(constant.dtype(), [&]<class T>(T) {
    const T* first = data_of<T>(constant);
    return constant.size() - std::count(first, first + constant.size(), T{0});
  });
}

class Judge {
 public:
  Judge(const Graph& graph, ValueId value)
      : graph_(graph), value_(value), operation_(graph[value]), own_(layout_of(shape_of(-1))) {}

  Verdict verdict() const {
    for (int k = -1; k < std::ssize(operation_.operands); ++k) {
      if (!is_row_dtype(type_of(k).dtype))
        return no("rows hold only bool, int32, int64 and floats");
      if (is_empty(shape_of(k))) return no("an array is empty");
    }
    if (!operation_.found_size.empty()) return no("its size depends on the data");
    Verdict found = by_kind();
    for (int k = 0; k < std::ssize(operation_.operands) && found.length; ++k) {
      if (k == found.whole_operand || takes_rows(graph_, value_, found, k)) continue;
      if (is_symbolic(shape_of(k))) return no("its operands have different symbolic axes");
      const bool is_matrix = operation_.as<MatrixProduct>() != nullptr;
      if (!is_matrix && count_of(k) > most_rows) return no("an operand is too wide");
    }
    if (found.length) add_estimates(found);
    return found;
  }

 private:
  // Position -1 is the result.
  const ArrayType& type_of(int k) const {
    return k < 0 ? operation_.type : graph_[operation_.operands[k]].type;
  }
  const Shape& shape_of(int k) const { return type_of(k).shape; }
  int64_t count_of(int k) const { return size_of(program_call, shape_of(k)); }
  static Verdict no(const char* reason) { return {.reason = reason}; }
  Verdict if_rows(bool acts_row_by_row) const {
    return acts_row_by_row ? Verdict{own_->length} : no(mixes_positions);
  }

  // Whether an operand has the same long axis as `layout`, at this position.
  bool has_axis(int k, const RowLayout& layout, int axis) const {
    const std::optional<RowLayout> other = layout_of(shape_of(k));
    return other && !other->is_flat && other->length == layout.length && other->axis == axis;
  }
  // Whether an operand that broadcasts to the result either has its long axis or repeats along it.
  bool broadcasts_rows(int k) const {
    if (own_->is_flat) return shape_of(k) == shape_of(-1) || count_of(k) == 1;
    const int axis = own_->axis + shape_of(k).size() - shape_of(-1).size();
    if (axis >= 0 && extent_of(shape_of(k), axis) != 1) return has_axis(k, *own_, axis);
    const std::optional<RowLayout> other = layout_of(shape_of(k));
    return !other || other->length != own_->length;
  }
  bool all_operands(FunctionRef<bool(int)> test) const {
    for (int k = 0; k < std::ssize(operation_.operands); ++k) {
      if (!test(k)) return false;
    }
    return true;
  }
  bool is_constant(int k) const { return graph_[operation_.operands[k]].constant.has_value(); }

  int64_t work_for_an_element(const Verdict& verdict) const {
    if (const auto* map = operation_.as<Map>())
      return traits(map->function).kernel == KernelKind::costly ? work_of_a_costly_function : 1;
    if (verdict.whole_operand == 0) return work_of_a_gather;
    // These only rearrange a table of rows.
    const bool is_free =
        operation_.as<Concatenate>() != nullptr || operation_.as<Replace<SliceAxis>>() != nullptr ||
        operation_.as<Replace<Select>>() != nullptr || operation_.as<Gather>() != nullptr;
    return is_free ? 0 : 1;
  }

  void add_estimates(Verdict& verdict) const {
    int64_t widest = verdict.is_sink ? 1 : own_->width();
    for (int k = 0; k < std::ssize(operation_.operands); ++k) {
      if (takes_rows(graph_, value_, verdict, k))
        widest = std::max(widest, layout_of(shape_of(k))->width());
    }
    const bool is_view = operation_.primitive->traits().is_view;
    verdict.rows = is_view ? 1 + widest / views_for_a_row : widest;
    verdict.work = is_view ? 0 : widest * work_for_an_element(verdict);
    if (operation_.as<MatrixProduct>() == nullptr || verdict.is_sink) return;
    const int64_t inner = shape_of(0)[shape_of(0).size() - 1];
    if (dense_factor(graph_, value_) >= 0) {
      verdict.multiply_adds = own_->width() * std::min(inner, most_terms);
      verdict.work += verdict.multiply_adds / entries_for_a_term;
    } else {
      verdict.work += terms_of_product(inner);
      verdict.rows += 2 * terms_of_product(inner);
    }
  }

  Verdict by_kind() const {
    if (const auto* reduce = operation_.as<Reduce>()) return of_reduce(*reduce);
    if (const auto* by = operation_.as<BySegment>()) return of_scatter(by->indexing, 0, -1);
    if (const auto* scatter = operation_.as<Scatter>()) {
      const bool along_rows = own_ && own_->axis != 0 && scatter->kind == Combine::sum;
      return along_rows ? of_fixed_indices(0) : of_scatter(scatter->indexing, 2, 0);
    }
    if (const auto* scatter = operation_.as<ScatterAlong>()) {
      if (own_ && own_->axis != scatter->axis) return of_fixed_indices(scatter->axis);
      return scatter->axis == 0 ? of_scatter(scatter->indexing, 2, 0) : no(mixes_positions);
    }
    if (operation_.as<MatrixProduct>() != nullptr) return of_product();
    if (!own_) return no("it has no symbolic or long axis");

    const auto* map = operation_.as<Map>();
    // A GPU takes a hundred instructions to divide integers, so its interpreter leaves that out.
    if (map != nullptr && !is_float(map->dtype) &&
        traits(map->function).kernel == KernelKind::division)
      return no("it divides integers");
    if (map != nullptr && !is_row_dtype(map->dtype))
      return no("it computes in a dtype that rows lack");
    if (operation_.primitive->traits().is_elementwise || operation_.as<Broadcast>() != nullptr)
      return if_rows(all_operands([&](int k) { return broadcasts_rows(k); }));
    if (operation_.as<Reshape>() != nullptr) return of_reshape();
    if (own_->is_flat) return no("it has two symbolic axes, or too many elements along the others");
    if (operation_.as<IntegerSequence>() != nullptr) return if_rows(true);
    if (const auto* gather = operation_.as<Gather>()) return of_gather(gather->axis, 0);
    if (const auto* gather = operation_.as<GatherAlong>())
      return of_gather(gather->axis, gather->axis);
    return of_rearrangement();
  }

  Verdict of_reshape() const {
    const std::optional<RowLayout> source = layout_of(shape_of(0));
    const auto before = [](const RowLayout& layout) {
      return size_of(program_call, slice_axes(layout.row_shape, 0, layout.axis));
    };
    if (source && source->length != own_->length)
      return no("it gives its elements another long axis");
    return if_rows(source && source->width() == own_->width() && before(*source) == before(*own_));
  }

  // These work along axes other than the long one, which they may move.
  Verdict of_rearrangement() const {
    const int axis = own_->axis;
    const int rank = shape_of(-1).size();
    const auto keeps_axis = [&](int k) { return has_axis(k, *own_, axis); };
    if (const auto* permute = operation_.as<Permute>())
      return if_rows(has_axis(0, *own_, static_cast<int>(permute->axes[axis])));
    if (const auto* join = operation_.as<Concatenate>())
      return if_rows(join->axis != axis && all_operands(keeps_axis));
    if (const auto* scan = operation_.as<Scan>())
      return if_rows(scan->axis != axis && keeps_axis(0));
    const bool is_plain = !operation_.has_symbolic_attributes;
    if (const auto* slice = operation_.as<SliceAxis>())
      return if_rows(is_plain && slice->axis != axis && keeps_axis(0));
    if (const auto* select = operation_.as<Select>())
      return if_rows(is_plain && has_axis(0, *own_, axis < select->axis ? axis : axis + 1));
    if (operation_.as<Diagonal>() != nullptr) return if_rows(axis < rank - 1 && keeps_axis(0));
    if (const auto* put = operation_.as<Replace<SliceAxis>>())
      return if_rows(is_plain && put->view.axis != axis && all_operands(keeps_axis));
    if (const auto* put = operation_.as<Replace<Select>>()) {
      return if_rows(is_plain && put->view.axis != axis &&
                     has_axis(1, *own_, axis < put->view.axis ? axis : axis - 1));
    }
    if (operation_.as<Replace<Diagonal>>() != nullptr)
      return if_rows(axis < rank - 2 && keeps_axis(1));
    return no("it has no form on rows");
  }

  Verdict of_reduce(const Reduce& reduce) const {
    const std::optional<RowLayout> source = layout_of(shape_of(0));
    if (!source) return no("it has no symbolic or long axis");
    const bool combines_all = reduce.axes.size() == shape_of(0).size();
    if (source->is_flat && !combines_all)
      return no("it has two symbolic axes, or too many elements along the others");
    if (!axis_set(reduce.axes)[source->axis]) {
      if (!own_ || own_->is_flat || own_->length != source->length) return no(mixes_positions);
      return if_rows(true);
    }
    if (!is_float(reduce.dtype) || reduce.function == Function::multiply)
      return no("only sums, maxima and minima of floats can end a region");
    return {.length = source->length, .is_sink = true};
  }

  // Constant indices into a short axis only choose among rows.
  Verdict of_fixed_indices(int axis) const {
    const std::optional<RowLayout> indices = layout_of(shape_of(1));
    if (own_->is_flat || !is_constant(1) || (indices && indices->length == own_->length) ||
        is_symbolic(slice_axes(shape_of(0), axis, axis + 1)))
      return no("its indices choose among the elements of one position, and are not constant");
    return if_rows(all_operands([&](int k) { return k == 1 || has_axis(k, *own_, own_->axis); }));
  }

  Verdict of_gather(int axis, int axis_of_indices) const {
    if (own_->axis != axis) return of_fixed_indices(axis);
    Verdict verdict = if_rows(has_axis(1, *own_, axis_of_indices));
    verdict.whole_operand = 0;
    return verdict;
  }

  Verdict of_scatter(const Indexing& indexing, int values, int initial) const {
    const int spread = shape_of(values).empty() ? 1 : values;
    const std::optional<RowLayout> rows = layout_of(shape_of(spread));
    const Shape row = slice_axes(shape_of(-1), 1, shape_of(-1).size());
    if (!rows) return no("it has no symbolic or long axis");
    if (rows->is_flat || rows->axis != 0 || shape_of(1).size() > shape_of(-1).size() ||
        !has_axis(1, *rows, 0) || is_symbolic(row) ||
        size_of(program_call, row) > most_rows / rows->row_shape[0])
      return no(mixes_positions);
    if (operation_.as<ScatterAlong>() != nullptr && shape_of(1).size() != shape_of(-1).size())
      return no(mixes_positions);
    if (!is_float(operation_.type.dtype))
      return no("only sums, maxima and minima of floats can end a region");
    if (indexing.options.deterministic) return no("it must have the same bits at any thread count");
    return {.length = rows->length, .is_sink = true, .whole_operand = initial};
  }

  Verdict of_product() const {
    if (!is_float(operation_.type.dtype)) return no("it multiplies matrices of integers");
    const std::optional<RowLayout> left = layout_of(shape_of(0));
    const int last = shape_of(0).size() - 1;
    if (left && !left->is_flat && left->axis == last && !is_symbolic(shape_of(-1)) &&
        has_axis(1, *left, shape_of(1).size() - 2)) {
      if (count_of(-1) > most_terms / left->row_shape[last]) return no("its result is too large");
      return {.length = left->length, .is_sink = true};
    }
    if (!own_) return no("it has no symbolic or long axis");
    if (own_->is_flat || is_symbolic(slice_axes(shape_of(0), last, last + 1)))
      return no("it has two symbolic axes, or too many elements along the others");
    // The long axis is in the batch, or else is the rows of one factor or the columns of the other.
    const int from_end = shape_of(-1).size() - own_->axis;
    const auto fits = [&](int k) {
      if (from_end > 2) return broadcasts_rows(k);
      if (k == 2 - from_end) return has_axis(k, *own_, shape_of(k).size() - from_end);
      const std::optional<RowLayout> other = layout_of(shape_of(k));
      return !other || other->length != own_->length;
    };
    if (!all_operands(fits)) return no(mixes_positions);
    const int dense = dense_factor(graph_, value_);
    const int64_t inner = shape_of(0)[last];
    const auto is_small = [&](int k) {
      return k == dense || is_symbolic(shape_of(k)) || count_of(k) <= most_terms * 8;
    };
    if (!all_operands(is_small) || (dense < 0 && terms_of_product(inner) > most_terms))
      return no("it has too many terms for each position");
    const Shape& sides = own_->row_shape;
    const int64_t least = std::min({inner, sides[sides.size() - 1], sides[sides.size() - 2]});
    if (dense < 0 && least >= large_matrix_side && !is_constant(0) && !is_constant(1))
      return no("one batched product of such large matrices is faster");
    return if_rows(true);
  }

  // The zeros of a constant factor give no terms.
  int64_t terms_of_product(int64_t inner) const {
    if (inner > most_terms) return inner;
    for (const int k : {0, 1}) {
      const std::optional<Array>& constant = graph_[operation_.operands[k]].constant;
      const int64_t nonzero =
          constant && is_float(constant->dtype()) ? nonzero_entries(*constant) : 0;
      if (nonzero > 0 && own_->width() * inner <= most_terms * 64)
        return own_->width() * inner * nonzero / constant->size();
    }
    return own_->width() * inner;
  }

  const Graph& graph_;
  ValueId value_;
  const Operation& operation_;
  std::optional<RowLayout> own_;
};

}  // namespace

RowLayout flat_layout(const Shape& shape) { return {size_of(program_call, shape), 0, {1}, true}; }

std::optional<RowLayout> layout_of(const Shape& shape, int64_t widest) {
  if (shape.empty()) return std::nullopt;
  int axis = 0;
  if (is_symbolic(shape)) {
    while (!extent_of(shape, axis).is_symbolic()) ++axis;
  } else {
    axis = static_cast<int>(std::ranges::max_element(shape) - shape.begin());
    if (shape[axis] < long_axis) {
      if (size_of(program_call, shape) <= most_rows) return std::nullopt;
      return flat_layout(shape);
    }
  }
  const Extent extent = extent_of(shape, axis);
  int64_t group = 0;
  for (const Extent::Term& term : extent.terms()) group = std::gcd(group, term.coefficient);
  if (!extent.is_symbolic()) group = 1;
  const Shape row_shape = with_extent(shape, axis, group);
  const int64_t others =
      is_symbolic(row_shape) ? widest + 1 : size_of(program_call, with_extent(shape, axis, 1));
  if (others > widest / group) return flat_layout(shape);
  return RowLayout{*Extent::exact_quotient(extent, group), axis, row_shape};
}

Verdict verdict_on(const Graph& graph, ValueId value) {
  return graph[value].primitive ? Judge(graph, value).verdict() : Verdict{};
}

bool takes_rows(const Graph& graph, ValueId value, const Verdict& verdict, int position) {
  if (!verdict.length || position == verdict.whole_operand) return false;
  const std::optional<RowLayout> layout =
      layout_of(graph[graph[value].operands[position]].type.shape);
  return layout && layout->length == *verdict.length;
}

int dense_factor(const Graph& graph, ValueId product) {
  const Operation& operation = graph[product];
  const Extent length = layout_of(operation.type.shape)->length;
  for (const int k : {1, 0}) {
    const Operation& factor = graph[operation.operands[k]];
    const Shape& shape = factor.type.shape;
    if (is_symbolic(shape) || factor.type.dtype != operation.type.dtype) continue;
    if (const auto layout = layout_of(shape); layout && layout->length == length) continue;
    const int64_t inner = shape[shape.size() - 1 - k];
    const int64_t columns = shape[shape.size() - 2 + k];
    const bool is_sparse =
        factor.constant &&
        entries_for_a_term * nonzero_entries(*factor.constant) < factor.constant->size();
    if (inner >= 4 && columns >= 2 && inner * columns >= 32 && !is_sparse) return k;
  }
  return -1;
}

}  // namespace xp::detail::program
