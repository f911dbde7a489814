#include "autograd/cotangent.hpp"

#include <cstdlib>
#include <utility>

#include "ops/composition.hpp"

namespace xp::detail {
namespace {

Array geometry_of(const Window& window) {
  return ArrayAccess::make({.shape = window.shape, .strides = window.strides});
}

// A window's axes in the order of memory: slowest first, each running forwards.
class MemoryOrder {
 public:
  explicit MemoryOrder(const Window& window) : window_(window) {
    for (int axis = 0; axis < window.shape.size(); ++axis) {
      if (window.shape[axis] == 1) continue;
      int place = count_++;
      for (; place > 0 && step(axes_[place - 1]) < step(axis); --place)
        axes_[place] = axes_[place - 1];
      axes_[place] = axis;
    }
  }

  /// The number of elements, if they fill their span; else -1.
  int64_t compact_size() const {
    int64_t size = 1;
    for (int k = count_ - 1; k >= 0; size *= window_.shape[axes_[k--]]) {
      if (step(axes_[k]) != size) return -1;
    }
    return size;
  }

  /// From the window's shape.
  Array sorted(const Array& array) const {
    Strides strides;
    int64_t offset = 0;
    for (int k = 0; k < count_; ++k)
      strides.push_back(forwards(axes_[k], array.strides()[axes_[k]], offset));
    return restride(array, sorted_shape(), strides, offset);
  }

  /// To the window's shape, from any array that lists the same elements in the order of memory.
  Array unsorted(const Array& listed) const {
    const Array array = reshape(listed, sorted_shape());
    Strides strides = dense_strides(window_.shape);
    int64_t offset = 0;
    for (int k = 0; k < count_; ++k)
      strides[axes_[k]] = forwards(axes_[k], array.strides()[k], offset);
    return restride(array, window_.shape, strides, offset);
  }

 private:
  int64_t step(int axis) const { return std::abs(window_.strides[axis]); }

  Shape sorted_shape() const {
    Shape shape;
    for (int k = 0; k < count_; ++k) shape.push_back(window_.shape[axes_[k]]);
    return shape;
  }

  int64_t forwards(int axis, int64_t stride, int64_t& offset) const {
    if (window_.strides[axis] >= 0) return stride;
    offset += (window_.shape[axis] - 1) * stride;
    return -stride;
  }

  const Window& window_;
  int axes_[max_rank] = {};
  int count_ = 0;
};

void add_in_place(const Array& sum, const Array& term) {
  const Call call(backward_name, {{"a gradient", &sum}, {"a gradient", &term}});
  kernels::map(call, Function::add, sum, sum, term);
}

}  // namespace

bool Whole::is(const Window& part) const {
  return part.offset == 0 && same_elements(geometry_of(part), geometry_of(window));
}

bool Whole::is_covered_by(const Window& part) const {
  const int64_t size = MemoryOrder(window).compact_size();
  return is(part) || (size > 0 && MemoryOrder(part).compact_size() == size);
}

bool is_expendable(const Array& array) {
  const auto& storage = ArrayAccess::storage(array);
  return storage.use_count() == 1 && storage->is_pooled() && array.writable() &&
         !overlaps_itself(array);
}

Array sum_to(Array gradient, const Shape& shape) {
  const int added = gradient.ndim() - shape.size();
  Shape axes;
  for (int axis = 0; axis < gradient.ndim(); ++axis) {
    if (gradient.shape()[axis] != 1 && (axis < added || shape[axis - added] == 1))
      axes.push_back(axis);
  }
  if (!axes.empty()) gradient = sum(gradient, {.axis = axes, .keepdims = true});
  for (int axis = 0; axis < added; ++axis) gradient = first_slice(gradient);
  return gradient;
}

Executor executor_for(const Whole& whole) {
  const char* name = reported_name(backward_name);
  return Executor(name, choose_instance(name, {}, {})).reaching(whole.space);
}

Array Cotangent::converted(const Array& gradient) const {
  if (gradient.space() == whole_.space || gradient.space() == Space::shared)
    return cast_to(gradient, whole_.dtype);
  const Executor exec = executor_for(whole_);
  Array moved = exec.allocate(gradient.shape(), whole_.dtype);
  copy_across(exec, moved, gradient);
  return moved;
}

void Cotangent::add(const Window& window, Array gradient) {
  const Array geometry = geometry_of(window);
  if (geometry.size() == 0) return;
  const Window distinct{without_repeats(geometry).shape(), window.strides, window.offset};
  if (distinct.shape != window.shape)
    gradient = sum_to(stretch_to(gradient, window.shape), distinct.shape);
  gradient = converted(gradient);
  if (gradient.shape() != distinct.shape) gradient = stretch_to(gradient, distinct.shape);

  if (whole_.is(distinct)) return add_whole(std::move(gradient));
  if (whole_.is_covered_by(distinct)) {
    gradient = MemoryOrder(whole_.window).unsorted(MemoryOrder(distinct).sorted(gradient));
    return add_whole(std::move(gradient));
  }
  if (overlaps_itself(geometry_of(distinct))) return add_overlapping(distinct, gradient);
  add_in_place(writable(distinct), gradient);
}

void Cotangent::absorb(Cotangent& other) {
  if (!sum_) has_room_ = other.has_room_;
  add_whole(other.take());
}

void Cotangent::add_whole(Array gradient) {
  if (!sum_) {
    sum_ = std::move(gradient);
  } else if (is_expendable(*sum_)) {
    add_in_place(*sum_, gradient);
  } else if (is_expendable(gradient)) {
    add_in_place(gradient, *sum_);
    sum_ = std::move(gradient);
    has_room_ = false;
  } else {
    sum_ = *sum_ + gradient;
    has_room_ = false;
  }
}

void Cotangent::add_overlapping(const Window& window, const Array& gradient) {
  const Call call(backward_name, {{"a gradient", &gradient}});
  const Span span = span_of(window.shape, window.strides);
  const Array places = restride(iota(call, span.size()), window.shape, window.strides, -span.first);
  combine_at(Combine::sum, writable({{span.size()}, {1}, window.offset + span.first}),
             {reshape(places, {-1})}, {reshape(gradient, {-1})}, {Indices::unchecked, true});
}

Array Cotangent::writable(const Window& window) {
  const Window& all = whole_.window;
  const bool is_laid_out = sum_ && is_expendable(*sum_) &&
                           whole_.is({sum_->shape(), sum_->strides()}) &&
                           (has_room_ || MemoryOrder(all).compact_size() >= 0);
  if (!is_laid_out) {
    const Executor exec = executor_for(whole_);
    const Span span = geometry_of(all).size() == 0 ? Span{0, -1} : span_of(all.shape, all.strides);
    const Array memory = exec.allocate({span.size()}, whole_.dtype);
    const Array fresh = restride(memory, all.shape, all.strides, -span.first);
    if (!sum_ || span.size() != fresh.size()) kernels::fill(exec, memory, {});
    if (sum_) kernels::copy(exec, fresh, *sum_);
    sum_ = fresh;
    has_room_ = true;
  }
  return restride(*sum_, window.shape, window.strides, window.offset);
}

Array Cotangent::read(const Window& window) {
  if (sum_ && whole_.is(window)) return *sum_;
  if (sum_ && whole_.is_covered_by(window))
    return MemoryOrder(window).unsorted(MemoryOrder(whole_.window).sorted(*sum_));
  return dense_copy(writable(window), whole_.dtype);
}

Array Cotangent::take() {
  if (!sum_) writable(whole_.window);
  return *std::exchange(sum_, std::nullopt);
}

}  // namespace xp::detail
