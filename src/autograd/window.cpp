#include "autograd/window.hpp"

#include <cstdlib>

#include "xp/shaping.hpp"

namespace xp::detail {
namespace {

// Lists a window's axes in the order of memory: the slowest first, and each running forwards.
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

  /// Returns the number of elements if they fill their span, and otherwise -1.
  int64_t compact_size() const {
    int64_t size = 1;
    for (int k = count_ - 1; k >= 0; size *= window_.shape[axes_[k--]]) {
      if (step(axes_[k]) != size) return -1;
    }
    return size;
  }

  /// Shows an array of the window's shape with its axes in the order of memory.
  Array sorted(const Array& array) const {
    Strides strides;
    int64_t offset = 0;
    for (int k = 0; k < count_; ++k)
      strides.push_back(forwards(axes_[k], array.strides()[axes_[k]], offset));
    return restride(array, sorted_shape(), strides, offset);
  }

  /// Gives the window's shape to any array that lists the same elements in the order of memory.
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

}  // namespace

bool Base::is(const Window& part) const {
  // A placeholder's strides cannot be read, but it is always a whole base.
  if (part == window) return true;
  return part.offset == 0 && part.shape == window.shape &&
         same_steps(part.shape, part.strides, window.strides);
}

bool Base::is_covered_by(const Window& part) const {
  if (is(part)) return true;
  const int64_t size = MemoryOrder(window).compact_size();
  return size > 0 && MemoryOrder(part).compact_size() == size;
}

bool Base::is_compact() const { return MemoryOrder(window).compact_size() >= 0; }

Instance Base::instance() const {
  const char* name = reported_name(gradient_call);
  return Executor(name, choose_instance(name, {}, {})).reaching(space).instance();
}

Array rearranged(const Array& values, const Window& from, const Window& to) {
  return MemoryOrder(to).unsorted(MemoryOrder(from).sorted(values));
}

}  // namespace xp::detail
