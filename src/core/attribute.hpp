#pragma once

// A primitive's attributes as plain data. Enumerations go by name, because their numbers may change
// from one release to the next.

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/extent.hpp"
#include "core/function.hpp"
#include "xp/shape.hpp"

namespace xp::detail {

struct Attribute {
  /// An attribute that is not set holds std::monostate. A size, which may be symbolic, is an
  /// Extent.
  using Value =
      std::variant<std::monostate, bool, std::int64_t, double, std::string, Shape, Extent>;

  template <class T>
  Attribute(const char* given_name, const T& given) : name(given_name), value(plain(given)) {}

  const char* name;
  Value value;

 private:
  static Value plain(const Value& given) { return given; }
  static Value plain(bool flag) { return flag; }
  static Value plain(double number) { return number; }
  static Value plain(const char* word) { return std::string(word); }
  static Value plain(const Shape& list) { return list; }
  static Value plain(DType dtype) { return plain(xp::name(dtype)); }
  static Value plain(Function function) { return plain(bare_name(traits(function))); }
  static Value plain(Extent size) { return size; }
  static Value plain(Int size) { return Extent(size); }
  /// An unsigned integer keeps its bits.
  template <Integer T>
  static Value plain(T number) {
    return static_cast<std::int64_t>(number);
  }
  template <class T>
  static Value plain(const std::optional<T>& given) {
    return given ? plain(*given) : Value();
  }
};

using Attributes = std::vector<Attribute>;

}  // namespace xp::detail
