#include "support/tensor.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <iomanip>
#include <sstream>
#include <stdexcept>
#include <utility>

namespace xp_test {
namespace {

template <class T>
long double read_as(const unsigned char* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return static_cast<long double>(value);
}

template <class T, class From>
void write_as(unsigned char* to, From value) {
  const auto converted = static_cast<T>(value);
  std::memcpy(to, &converted, sizeof(T));
}

std::uint64_t twos_complement(long double value) {
  return value < 0 ? static_cast<std::uint64_t>(static_cast<int64_t>(value))
                   : static_cast<std::uint64_t>(value);
}

bool identical(long double a, long double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

template <class T>
bool within_ulps(long double actual, long double expected, int ulps) {
  if (!std::isfinite(expected)) return identical(actual, expected);
  if (actual == expected) return true;
  const long double normal =
      std::max<long double>(std::abs(expected), std::numeric_limits<T>::min());
  const long double epsilon = std::numeric_limits<T>::epsilon();
  return std::abs(actual - expected) <= ulps * std::ldexp(epsilon, std::ilogb(normal));
}

template <class Agree>
testing::AssertionResult compare(const Tensor& actual, const Tensor& expected, const Agree& agree) {
  std::ostringstream text;
  if (actual.dtype() != expected.dtype() || actual.shape() != expected.shape()) {
    text << "got " << actual.dtype() << " " << actual.shape() << ", expected " << expected.dtype()
         << " " << expected.shape();
    return testing::AssertionFailure() << text.str();
  }
  if (actual.bytes() == expected.bytes()) return testing::AssertionSuccess();
  for (int64_t i = 0; i < actual.size(); ++i) {
    const Number a = actual.get(i);
    const Number e = expected.get(i);
    if (agree(a.real, e.real) && agree(a.imag, e.imag)) continue;
    text << std::setprecision(20) << "element " << i << " of " << actual.dtype() << " "
         << actual.shape() << " is (" << a.real << ", " << a.imag << "), expected (" << e.real
         << ", " << e.imag << ")";
    return testing::AssertionFailure() << text.str();
  }
  return testing::AssertionSuccess();
}

}  // namespace

Tensor::Tensor(DType dtype, const Shape& shape, const Values& values)
    : dtype_(dtype),
      shape_(shape),
      size_(product(shape, 0, shape.size())),
      bytes_(static_cast<std::size_t>(size_ * xp::itemsize(dtype))) {
  if (!values.empty() && std::ssize(values) != size_) {
    throw std::logic_error("Tensor: the values do not fill the shape");
  }
  int64_t position = 0;
  for (const long double value : values) set_real(position++, value);
}

Number Tensor::get(int64_t position) const {
  const unsigned char* from = bytes_.data() + position * xp::itemsize(dtype_);
  switch (dtype_) {
    case xp::int8:
      return {read_as<std::int8_t>(from)};
    case xp::int16:
      return {read_as<std::int16_t>(from)};
    case xp::int32:
      return {read_as<std::int32_t>(from)};
    case xp::int64:
      return {read_as<std::int64_t>(from)};
    case xp::bool_:  // as a byte, so that one which is neither 0 nor 1 shows
    case xp::uint8:
      return {read_as<std::uint8_t>(from)};
    case xp::uint16:
      return {read_as<std::uint16_t>(from)};
    case xp::uint32:
      return {read_as<std::uint32_t>(from)};
    case xp::uint64:
      return {read_as<std::uint64_t>(from)};
    case xp::float32:
      return {read_as<float>(from)};
    case xp::float64:
      return {read_as<double>(from)};
    case xp::complex64:
      return {read_as<float>(from), read_as<float>(from + sizeof(float))};
    case xp::complex128:
      return {read_as<double>(from), read_as<double>(from + sizeof(double))};
  }
  return {};
}

void Tensor::set(int64_t position, Number value) {
  unsigned char* to = bytes_.data() + position * xp::itemsize(dtype_);
  switch (dtype_) {
    case xp::bool_:
      return write_as<std::uint8_t>(to, value.real != 0 || value.imag != 0);
    case xp::int8:
    case xp::uint8:
      return write_as<std::uint8_t>(to, twos_complement(value.real));
    case xp::int16:
    case xp::uint16:
      return write_as<std::uint16_t>(to, twos_complement(value.real));
    case xp::int32:
    case xp::uint32:
      return write_as<std::uint32_t>(to, twos_complement(value.real));
    case xp::int64:
    case xp::uint64:
      return write_as<std::uint64_t>(to, twos_complement(value.real));
    case xp::float32:
      return write_as<float>(to, value.real);
    case xp::float64:
      return write_as<double>(to, value.real);
    case xp::complex64:
      write_as<float>(to, value.real);
      return write_as<float>(to + sizeof(float), value.imag);
    case xp::complex128:
      write_as<double>(to, value.real);
      return write_as<double>(to + sizeof(double), value.imag);
  }
}

void Tensor::store(unsigned char* origin, const Strides& strides) const {
  const int width = xp::itemsize(dtype_);
  const unsigned char* next = bytes_.data();
  if (strides == row_major(shape_)) {
    std::copy(bytes_.begin(), bytes_.end(), origin);
    return;
  }
  for (const int64_t offset : element_offsets(shape_, strides)) {
    std::copy_n(next, width, origin + offset * width);
    next += width;
  }
}

void Tensor::load(const unsigned char* origin, const Strides& strides) {
  const int width = xp::itemsize(dtype_);
  unsigned char* next = bytes_.data();
  if (strides == row_major(shape_)) {
    std::copy_n(origin, bytes_.size(), next);
    return;
  }
  for (const int64_t offset : element_offsets(shape_, strides)) {
    next = std::copy_n(origin + offset * width, width, next);
  }
}

Tensor progression(DType dtype, int64_t count, long double start, long double step) {
  Tensor expected(dtype, {count});
  for (int64_t i = 0; i < count; ++i) {
    expected.set_real(i, start + static_cast<long double>(i) * step);
  }
  return expected;
}

long double lowest(DType dtype) {
  if (xp::detail::is_inexact(dtype)) return -infinity;
  return xp::detail::is_signed(dtype) ? -highest(dtype) - 1 : 0;
}

long double highest(DType dtype) {
  if (xp::detail::is_inexact(dtype)) return infinity;
  if (dtype == xp::bool_) return 1;
  return std::ldexp(1.0L, 8 * xp::itemsize(dtype) - (xp::detail::is_signed(dtype) ? 1 : 0)) - 1;
}

int64_t product(const Shape& shape, int first, int last) {
  int64_t result = 1;
  for (int axis = first; axis < last; ++axis) result *= shape[axis];
  return result;
}

Shape with_extent(Shape shape, int axis, int64_t extent) {
  shape[axis] = extent;
  return shape;
}

Strides row_major(const Shape& shape) {
  Strides strides;
  for (int axis = 0; axis < shape.size(); ++axis) {
    strides.push_back(product(shape, axis + 1, shape.size()));
  }
  return strides;
}

Strides column_major(const Shape& shape) {
  Strides strides;
  for (int axis = 0; axis < shape.size(); ++axis) strides.push_back(product(shape, 0, axis));
  return strides;
}

std::vector<int64_t> element_offsets(const Shape& shape, const Strides& strides) {
  std::vector<int64_t> offsets(1);
  for (int axis = 0; axis < shape.size(); ++axis) {
    std::vector<int64_t> finer;
    finer.reserve(offsets.size() * static_cast<std::size_t>(shape[axis]));
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < shape[axis]; ++i) finer.push_back(offset + i * strides[axis]);
    }
    offsets = std::move(finer);
  }
  return offsets;
}

testing::AssertionResult same_tensor(const Tensor& actual, const Tensor& expected) {
  return compare(actual, expected, identical);
}

testing::AssertionResult close_tensor(const Tensor& actual, const Tensor& expected, int ulps) {
  return compare(actual, expected, [&](long double a, long double e) {
    return expected.dtype() == xp::float32 ? within_ulps<float>(a, e, ulps)
                                           : within_ulps<double>(a, e, ulps);
  });
}

}  // namespace xp_test
