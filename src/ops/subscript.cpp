#include <algorithm>
#include <utility>

#include "kernels/shared/index_tools.hpp"
#include "kernels/shared/line_tools.hpp"
#include "ops/composition.hpp"
#include "ops/indices.hpp"

namespace xp {
namespace detail {
namespace {

struct Picked {
  int64_t start;
  int64_t count;
};

Picked pick(const char* call, const Slice& range, int64_t extent) {
  if (range.step == 0) fail<ValueError>(call, "a slice's step must not be 0");
  const bool rises = range.step > 0;
  const int64_t low = rises ? 0 : -1;
  const int64_t high = rises ? extent : extent - 1;
  const auto place = [&](const std::optional<Int>& given, int64_t unset) {
    return given ? std::clamp<int64_t>(*given < 0 ? *given + extent : int64_t{*given}, low, high)
                 : unset;
  };
  const int64_t start = place(range.start, rises ? low : high);
  const int64_t distance = place(range.stop, rises ? high : low) - start;
  if (rises ? distance <= 0 : distance >= 0) return {0, 0};
  return {start, (distance - (rises ? 1 : -1)) / range.step + 1};
}

int axes_used(const Subscript& subscript) {
  if (const auto* array = std::get_if<Array>(&subscript.item))
    return is_bool(array->dtype()) ? array->ndim() : 1;
  return std::holds_alternative<int64_t>(subscript.item) ||
                 std::holds_alternative<Slice>(subscript.item)
             ? 1
             : 0;
}

/// The subscripts, as a view of x and the arrays that are left to index some of its axes.
class Selection {
 public:
  struct Chooser {
    Array array;
    int first_axis;  // in the view
    int source_axis;
  };

  Selection(const char* call, const Array& x, std::span<const Subscript> subscripts)
      : call_(call), x_(x) {
    int used = 0;
    int ellipses = 0;
    for (const Subscript& subscript : subscripts) {
      used += axes_used(subscript);
      ellipses += std::holds_alternative<Ellipsis>(subscript.item);
    }
    if (used > x.ndim())
      fail<IndexError>(call, "the subscripts index ", used, " axes, but the array has shape ",
                       x.shape());
    if (ellipses > 1) fail<IndexError>(call, "there may be only one ellipsis");
    skipped_ = x.ndim() - used;

    // As in NumPy: the arrays' axes stay in place only if nothing but integers lies between them.
    int groups = 0;
    bool in_group = false;
    for (const Subscript& subscript : subscripts) {
      const bool picks = std::holds_alternative<Array>(subscript.item) ||
                         std::holds_alternative<int64_t>(subscript.item);
      if (picks && !in_group) place_ = ++groups == 1 ? shape_.size() : 0;
      in_group = picks;
      std::visit([&](const auto& item) { add(item); }, subscript.item);
    }
    keep(x.ndim() - axis_);
  }

  Array view() const { return restride(x_, shape_, strides_, x_.size() == 0 ? 0 : offset_); }
  const std::vector<Chooser>& choosers() const { return choosers_; }
  /// Where the arrays' broadcast axes go among the others.
  int place() const { return place_; }

 private:
  void push(int64_t extent, int64_t stride) {
    shape_.push_back(extent);
    strides_.push_back(stride);
  }
  void keep(int count) {
    for (; count > 0; --count, ++axis_) push(x_.shape()[axis_], x_.strides()[axis_]);
  }

  void add(NewAxis /*marker*/) { push(1, 1); }
  void add(Ellipsis /*marker*/) { keep(skipped_); }

  void add(int64_t given) {
    int64_t position = given;
    if (IndexRule{x_.shape()[axis_]}.resolve(position) != Target::found) {
      fail<IndexError>(call_, "index ", given, " is out of range for axis ", axis_, ", of extent ",
                       x_.shape()[axis_]);
    }
    offset_ += position * x_.strides()[axis_++];
  }

  void add(const Slice& range) {
    const Picked picked = pick(call_, range, x_.shape()[axis_]);
    const int64_t stride = x_.strides()[axis_++];
    offset_ += picked.start * stride;
    push(picked.count, picked.count > 1 ? stride * range.step : stride);
  }

  void add(const Array& array) {
    choosers_.push_back({array, shape_.size(), axis_});
    if (!is_bool(array.dtype())) return keep(1);
    const auto fits = [](int64_t own, int64_t wanted) {
      return own == wanted || own == 0;
    };  // as the standard says
    if (!std::ranges::equal(array.shape(), slice_axes(x_.shape(), axis_, axis_ + array.ndim()),
                            fits)) {
      fail<IndexError>(call_, "a mask of shape ", array.shape(),
                       " does not match the array, of shape ", x_.shape(), ", from axis ", axis_);
    }
    array.ndim() == 0 ? add(newaxis) : keep(array.ndim());
  }

  const char* call_;
  const Array& x_;
  int axis_ = 0;
  int skipped_ = 0;
  int place_ = 0;
  Shape shape_;
  Strides strides_;
  int64_t offset_ = 0;
  std::vector<Chooser> choosers_;
};

/// What the arrays choose, as rows of a table over the view's own memory. That table may overlap
/// itself, so a tracked array, whose gradient takes the table's shape, is read from a compact one.
class Chosen {
 public:
  Chosen(const Call& call, const Selection& selection) : place_(selection.place()) {
    const Array view = selection.view();
    AxisSet indexed;
    Span span;
    const bool compact = is_tracked(&view);
    std::optional<Array> rows;
    const auto include = [&](const Array& index, int axis) {
      indexed.set(static_cast<std::size_t>(axis));
      if (compact) {
        rows = rows ? *rows * view.shape()[axis] + index : index;
        return;
      }
      const int64_t stride = view.strides()[axis];
      (stride < 0 ? span.first : span.last) +=
          std::max<int64_t>(view.shape()[axis] - 1, 0) * stride;
      rows = rows ? *rows + index * stride : index * stride;
    };
    for (const Selection::Chooser& chooser : selection.choosers()) {
      int axis = chooser.first_axis;
      if (!is_bool(chooser.array.dtype())) {
        include(resolved(call, chooser, view.shape()[axis]), axis);
        continue;
      }
      const Array mask = chooser.array.ndim() == 0 ? chooser.array(newaxis) : chooser.array;
      for (const Array& index : nonzero(mask)) include(index, axis++);
    }
    Strides strides{1};
    Shape rest_axes;
    Shape indexed_axes;
    int64_t count = 1;
    for (int axis = 0; axis < view.ndim(); ++axis) {
      (indexed[axis] ? indexed_axes : rest_axes).push_back(axis);
      if (indexed[axis]) {
        count *= view.shape()[axis];
        continue;
      }
      rest_.push_back(view.shape()[axis]);
      strides.push_back(view.strides()[axis]);
    }
    index_shape_ = rows->shape();
    rows_ = reshape(span.first == 0 ? *rows : *rows - span.first, {-1});
    table_ = compact ? reshape(permute_dims(view, joined(indexed_axes, rest_axes)),
                               joined({count}, rest_))
                     : restride(view, joined({count == 0 ? 0 : span.size()}, rest_), strides,
                                view.size() == 0 ? 0 : span.first);
  }

  const Array& table() const { return table_; }
  const Array& rows() const { return rows_; }

  Shape result_shape() const {
    return joined(joined(slice_axes(rest_, 0, place_), index_shape_),
                  slice_axes(rest_, place_, rest_.size()));
  }
  Array to_result(const Array& by_row) const {
    return moveaxis(reshape(by_row, joined(index_shape_, rest_)), index_axes(0),
                    index_axes(place_));
  }
  Array by_row(const Array& result) const {
    return reshape(moveaxis(result, index_axes(place_), index_axes(0)),
                   joined({rows_.size()}, rest_));
  }

 private:
  static Array resolved(const Call& call, const Selection::Chooser& chooser, int64_t extent) {
    Indexer indexer(call, "index", {chooser.array}, {}, "the array", chooser.source_axis, extent);
    const IndexSummary summary = kernels::summarize(call, chooser.array);
    indexer.verify(summary);
    const Array index = cast_to(chooser.array, int64);
    return summary.lowest < 0 ? where(index < 0, index + extent, index) : index;
  }

  Shape index_axes(int first) const {
    Shape axes;
    for (int k = 0; k < index_shape_.size(); ++k) axes.push_back(first + k);
    return axes;
  }

  int place_;
  Shape rest_;
  Shape index_shape_;
  Array rows_;
  Array table_;
};

std::vector<Argument> arguments_for(const Array& x, const Selection& selection,
                                    const Array* values) {
  std::vector<Argument> arguments{{"the array", &x}, {"values", values}};
  for (const Selection::Chooser& chooser : selection.choosers())
    arguments.push_back({"an index", &chooser.array});
  return arguments;
}

Array values_in_shape(const Call& call, Array values, const Shape& shape) {
  const Shape given = values.shape();
  while (values.ndim() > shape.size() && values.shape()[0] == 1) values = values(0);
  if (!broadcasts_to(values.shape(), shape))
    fail<ShapeError>(call.name(), "values of shape ", given,
                     " do not broadcast to the selection, of shape ", shape);
  return broadcast_to(values, shape);
}

}  // namespace
}  // namespace detail

using namespace detail;

Array getitem(const Array& x, std::span<const Subscript> subscripts) {
  const char* name = reported_name("xp::Array::operator()");
  require_initialized(name);
  const Selection selection(name, x, subscripts);
  if (selection.choosers().empty()) return selection.view();
  const Call call(name, arguments_for(x, selection, nullptr));
  const Selection::Chooser& first = selection.choosers().front();
  const bool is_take = selection.choosers().size() == 1 && first.array.ndim() == 1 &&
                       is_integer(first.array.dtype()) && first.first_axis == selection.place();
  if (is_take) return take(selection.view(), {first.array}, first.first_axis, {}, {});
  const Chosen chosen(call, selection);
  return chosen.to_result(take_valid(chosen.table(), chosen.rows(), 0));
}

void setitem(const Array& x, std::span<const Subscript> subscripts, const ArrayOrScalar& values) {
  const char* name = reported_name("xp::Array::set");
  const Selection selection(name, x, subscripts);
  const Call call(name, arguments_for(x, selection, values.array()));
  const Array view = selection.view();
  call.require_writable("the array", view);
  if (values.array() != nullptr && promote(values.array()->dtype(), x.dtype()) != x.dtype())
    require_widens(call, "values", *values.array(), "the array", x);
  const Array source =
      values.array() != nullptr ? *values.array() : as_array(call, "values", values, x.dtype());

  if (selection.choosers().empty())
    return assign(call, view, values_in_shape(call, source, view.shape()));
  if (is_tracked(&x) || is_tracked(&source)) {
    call.require_writable("the array", x);
    return assign_chosen(call, x, source, [&](const Array& places, const Array& numbers) {
      setitem(places, subscripts, numbers);
    });
  }
  const Selection::Chooser& first = selection.choosers().front();
  if (selection.choosers().size() == 1 && is_bool(first.array.dtype()) && first.array.ndim() > 0 &&
      first.array.size() > 0 && first.first_axis == 0 && source.ndim() == 0)
    return setitem_at(view, first.array, {cast_to(source, x.dtype())});

  const Chosen chosen(call, selection);
  const Array updates =
      chosen.by_row(values_in_shape(call, cast_to(source, x.dtype()), chosen.result_shape()));
  const Array order = argsort(chosen.rows());
  kernels::assign_sorted(call, chosen.table(), take_valid(chosen.rows(), order, 0), order,
                         apart_from(call, updates, view));
}

void Array::set(std::initializer_list<Subscript> subscripts, const ArrayOrScalar& values) const {
  setitem(*this, {subscripts.begin(), subscripts.size()}, values);
}

}  // namespace xp
