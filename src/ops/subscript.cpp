// NumPy's indexing. Integers, slices and new axes make a view, and the arrays then index that view.

#include <algorithm>
#include <utility>

#include "ops/promoting.hpp"
#include "primitives/subscripts.hpp"
#include "primitives/views.hpp"

namespace xp {
namespace detail {
namespace {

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
    /// The array indexes this axis of the view, which is `source_axis` of x, and a mask the next
    /// too.
    int first_axis;
    int source_axis;
  };

  Selection(const char* call, const Array& x, std::span<const Subscript> subscripts)
      : call_(call), x_(x), view_(x) {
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

    // As in NumPy, the arrays' axes stay in place only if nothing but integers lies between them.
    int groups = 0;
    bool in_group = false;
    for (const Subscript& subscript : subscripts) {
      const bool picks = std::holds_alternative<Array>(subscript.item) ||
                         std::holds_alternative<int64_t>(subscript.item);
      if (picks && !in_group) place_ = ++groups == 1 ? rank_ : 0;
      in_group = picks;
      std::visit([&](const auto& item) { add(item); }, subscript.item);
    }

    // Axes are dropped from the last on, so that each still has the number that it has in x.
    for (int k = selected_axes_.size() - 1; k >= 0; --k) {
      const primitives::Select select{static_cast<int>(selected_axes_[k]),
                                      extent_of(selected_indices_, k).code()};
      view_ = apply(call, select, {&view_});
    }
    if (!new_axes_.empty()) view_ = expand_dims(view_, new_axes_);
  }

  const Array& view() const { return view_; }
  const std::vector<Chooser>& choosers() const { return choosers_; }
  /// The arrays' broadcast axes go before this one of the others.
  int place() const { return place_; }

 private:
  void keep(int count) {
    axis_ += count;
    rank_ += count;
  }

  void add(NewAxis /*marker*/) { new_axes_.push_back(rank_++); }
  void add(Ellipsis /*marker*/) { keep(skipped_); }

  void add(int64_t index) {
    selected_axes_.push_back(axis_++);
    selected_indices_.push_back(index);
  }

  void add(const Slice& range) {
    if (range.start || range.stop || range.step != 1)
      view_ = apply(call_, primitives::SliceAxis{axis_, range}, {&view_});
    keep(1);
  }

  void add(const Array& array) {
    choosers_.push_back({array, rank_, axis_});
    if (!is_bool(array.dtype())) return keep(1);
    // The standard lets an extent of 0 in a mask stand for any.
    for (int axis = 0; axis < array.ndim(); ++axis) {
      const Extent own = extent_of(array, axis);
      if (own == 0 || own == extent_of(x_, axis_ + axis)) continue;
      fail<IndexError>(call_, "a mask of shape ", array.shape(),
                       " does not match the array, of shape ", x_.shape(), ", from axis ", axis_);
    }
    array.ndim() == 0 ? add(newaxis) : keep(array.ndim());
  }

  const char* call_;
  const Array& x_;
  Array view_;
  /// The subscripts so far have used this many axes of x, and given the view `rank_` axes.
  int axis_ = 0;
  int rank_ = 0;
  int skipped_ = 0;
  int place_ = 0;
  Shape selected_axes_;
  Shape selected_indices_;
  Shape new_axes_;
  std::vector<Chooser> choosers_;
};

/// A selection in the form that Pick and Put take: the view with its indexed axes first, and one
/// array of checked indices for each of those.
class Chosen {
 public:
  Chosen(const Call& call, const Selection& selection) : place_(selection.place()) {
    const Array& view = selection.view();
    Shape indexed;
    for (const Selection::Chooser& chooser : selection.choosers()) {
      int axis = chooser.first_axis;
      if (!is_bool(chooser.array.dtype())) {
        const primitives::ResolveIndices resolve{extent_of(view, axis).code(), chooser.source_axis};
        indices_.push_back(apply(call, resolve, {&chooser.array}));
        indexed.push_back(axis);
        continue;
      }
      const Array mask = chooser.array.ndim() == 0 ? chooser.array(newaxis) : chooser.array;
      for (Array& index : nonzero(mask)) {
        indices_.push_back(std::move(index));
        indexed.push_back(axis++);
      }
    }
    for (const Array& index : indices_)
      index_shape_ = broadcast_pair(call.name(), index_shape_, index.shape());
    source_ = moveaxis(view, indexed, consecutive(0, indexed.size()));
  }

  const Array& source() const { return source_; }
  const std::vector<Array>& indices() const { return indices_; }

  Shape result_shape() const {
    const Shape rest =
        slice_axes(source_.shape(), static_cast<int>(indices_.size()), source_.ndim());
    return joined(joined(slice_axes(rest, 0, place_), index_shape_),
                  slice_axes(rest, place_, rest.size()));
  }
  /// These move the indices' axes from the front to their place in the result, and back.
  Array to_result(const Array& picked) const {
    return moveaxis(picked, index_axes(0), index_axes(place_));
  }
  Array from_result(const Array& result) const {
    return moveaxis(result, index_axes(place_), index_axes(0));
  }

 private:
  static Shape consecutive(int first, int count) {
    Shape axes;
    for (int k = 0; k < count; ++k) axes.push_back(first + k);
    return axes;
  }
  Shape index_axes(int first) const { return consecutive(first, index_shape_.size()); }

  int place_;
  Shape index_shape_;
  std::vector<Array> indices_;
  Array source_;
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
  while (values.ndim() > shape.size() && extent_of(values, 0) == 1) values = values(0);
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
  if (selection.choosers().empty()) return finished_view(selection.view());
  const Call call(name, arguments_for(x, selection, nullptr));
  const Selection::Chooser& first = selection.choosers().front();
  const bool is_take = selection.choosers().size() == 1 && first.array.ndim() == 1 &&
                       is_integer(first.array.dtype()) && first.first_axis == selection.place();
  if (is_take) return take(selection.view(), {first.array}, first.first_axis, {}, {});
  const Chosen chosen(call, selection);
  return chosen.to_result(primitives::picked(call, chosen.source(), chosen.indices()));
}

void setitem(const Array& x, std::span<const Subscript> subscripts, const ArrayOrScalar& values) {
  const char* name = reported_name("xp::Array::set");
  const Selection selection(name, x, subscripts);
  const Call call(name, arguments_for(x, selection, values.array()));
  const Array& view = selection.view();
  call.require_writable("the array", view);
  if (values.array() != nullptr && promote(values.array()->dtype(), x.dtype()) != x.dtype())
    require_widens(call, "values", *values.array(), "the array", x);
  const Array source =
      values.array() != nullptr ? *values.array() : as_array(call, "values", values, x.dtype());

  if (selection.choosers().empty())
    return assign(call, view, values_in_shape(call, source, view.shape()));
  const Selection::Chooser& first = selection.choosers().front();
  // Only a program's run can tell whether there are as many rows as the mask selects.
  const Shape row = slice_axes(view.shape(), first.array.ndim(), view.ndim());
  const bool has_symbolic_rows = is_capturing() && source.ndim() > 0 && extent_of(source, 0) != 1 &&
                                 slice_axes(source.shape(), 1, source.ndim()) == row;
  if (selection.choosers().size() == 1 && is_bool(first.array.dtype()) && first.array.ndim() > 0 &&
      !is_empty(first.array.shape()) && first.first_axis == 0 &&
      (source.ndim() == 0 || has_symbolic_rows))
    return setitem_at(view, first.array, {cast_to(source, x.dtype())});

  const Chosen chosen(call, selection);
  const Array updates = values_in_shape(call, cast_to(source, x.dtype()), chosen.result_shape());
  primitives::put(call, chosen.source(), chosen.from_result(updates), chosen.indices());
}

void Array::set(std::initializer_list<Subscript> subscripts, const ArrayOrScalar& values) const {
  setitem(*this, {subscripts.begin(), subscripts.size()}, values);
}

}  // namespace xp
