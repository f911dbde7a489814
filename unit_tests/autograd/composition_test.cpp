// Seeded random programs of views, in-place writes and functions, against central differences.

#include <cstddef>
#include <vector>

#include "support/differences.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using xp::newaxis;
using xp::slice;

/// Runs the same random statements whenever it is given the same seed. Every array is a matrix.
class RandomProgram {
 public:
  RandomProgram(int seed, const std::vector<Array>& inputs) : random_(seed) {
    for (const Array& input : inputs) {
      add(input);
      is_read_only_.back() = true;
      add(+input);
    }
    // This one joins the tape only when something tracked is written into it.
    add(xp::full({4, 4}, 0.5, {.dtype = xp::float64}));
  }

  Array run(int statements) {
    for (int k = 0; k < statements; ++k) {
      const int kind = random_.below(5);
      kind < 2 ? take_a_view() : (kind < 4 ? write() : compute());
    }
    std::vector<Array> all;
    all.reserve(arrays_.size());
    for (const Entry& entry : arrays_) all.push_back(xp::reshape(xp::sin(entry.array), {-1}));
    return xp::concat(all);
  }

 private:
  struct Entry {
    Array array;
    std::size_t base;
  };

  void add(const Array& array) {
    arrays_.push_back({array, is_read_only_.size()});
    is_read_only_.push_back(false);
  }
  Entry any() { return arrays_[random_.below(static_cast<int>(arrays_.size()))]; }

  // A function may save its operand, and writing to a saved value is an error.
  Array saved(const Entry& entry) {
    if (random_.one_in(2)) return +entry.array;
    is_read_only_[entry.base] = true;
    return entry.array;
  }

  // Returns a view of some array that broadcasts to `shape`, and may overlap any other.
  Entry fitting(const Shape& shape) {
    Entry entry = any();
    const auto count = [&](int axis) {
      return entry.array.extent(axis) >= shape[axis] && !random_.one_in(5) ? shape[axis] : 1;
    };
    const int64_t rows = count(0);
    const int64_t columns = count(1);
    entry.array = entry.array(slice(-rows, {}), slice(columns));
    return entry;
  }

  Array indices(int64_t count, int64_t extent) {
    return upload(random_.indices(xp::int32, {count}, extent, xp::Indices::wrap));
  }

  void take_a_view() {
    Entry entry = any();
    const Array x = entry.array;
    const int64_t row = random_.between(0, x.extent(0) - 1);
    switch (random_.below(6)) {
      case 0:
        entry.array = xp::matrix_transpose(x);
        break;
      case 1:
        entry.array = x(slice(row, {}), slice({}, {}, random_.one_in(2) ? 2 : -1));
        break;
      case 2:
        entry.array = x(row, slice(), newaxis);
        break;
      case 3:
        entry.array = xp::linalg::diagonal(x)(newaxis);
        break;
      case 4:
        entry.array = xp::flip(x, {0});
        break;
      default:
        // Whether a reshape copies depends on the strides, so only those that cannot are taken.
        entry.array = xp::reshape(x(row), {1, -1});
    }
    arrays_.push_back(entry);
  }

  void write() {
    const Entry target = any();
    const Array& x = target.array;
    if (is_read_only_[target.base]) return add(+x);
    const Entry source = fitting(x.shape());
    const Array rows = indices(x.extent(0), x.extent(0));
    switch (random_.below(9)) {
      case 0:
        x += source.array;
        break;
      case 1:
        x -= xp::sin(+source.array);
        break;
      case 2:
        x *= saved(source);
        break;
      case 3:
        x.set({xp::ellipsis}, source.array);
        break;
      case 4:
        x.set({rows}, source.array);
        break;
      case 5:
        xp::add_at(x, rows, xp::broadcast_to(source.array, x.shape()));
        break;
      case 6:
        xp::setitem_at(x, rows > 0, xp::broadcast_to(source.array, x.shape())(0));
        break;
      case 7:
        xp::sigmoid(x, xp::out(x));
        break;
      default:
        x.set({0}, 0.25);
    }
  }

  void compute() {
    const Entry entry = any();
    const Array x = saved(entry);
    switch (random_.below(6)) {
      case 0:
        return add(x * saved(fitting(x.shape())));
      case 1:
        return add(+xp::tanh(xp::matmul(x, xp::matrix_transpose(x)) / 4));
      case 2:
        return add(xp::take(x, indices(3, x.extent(1)), 1));
      case 3:
        return add(xp::segment_sum(xp::cos(x), indices(x.extent(0), 2), 2));
      case 4:
        return add(+xp::softmax(x, {.axis = random_.below(2)}));
      default:
        return add(+xp::reshape(xp::mean(xp::silu(x), {.axis = 0}), {-1, 1}));
    }
  }

  Random random_;
  std::vector<Entry> arrays_;
  std::vector<bool> is_read_only_;
};

TEST(RandomCompositions, MatchDifferencesAtBothOrders) {
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(describe("seed", seed));
    const Row row{"", {{4, 3}, {2, 3}}, [seed](const std::vector<Array>& x) {
                    return RandomProgram(seed, x).run(24);
                  }};
    Check check(row, seed);
    check.against_tape(-1, seed % 2 == 0);
    check.higher_orders(2, seed % 3 - 1, seed % 2 == 1);
  }
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
