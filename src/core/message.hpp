#pragma once

// This header builds error messages from pieces, so that a check can throw in one statement.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>

#include "core/extent.hpp"
#include "xp/array.hpp"

namespace xp::detail {

/// A Part is one piece of an error message. Its constructors are implicit, so that a caller can
/// list words, numbers, dtypes and shapes as they are.
struct Part {
  Part(const char* words) : text(words) {}
  Part(std::string words) : text(std::move(words)) {}
  Part(DType dtype) : text(name(dtype)) {}
  Part(Space space) : text(name(space)) {}
  Part(const Shape& shape);
  Part(const Scalar& scalar);
  /// The number may be an extent from a Shape, and so stand for a formula.
  Part(std::int64_t number) : text(Extent(number).text()) {}
  Part(Extent extent) : text(extent.text()) {}
  template <Integer T>
  Part(T number) : text(std::to_string(number)) {}

  std::string text;
};

std::string join(std::initializer_list<Part> parts);

/// Throws an Exception whose message is "call: parts...".
template <class Exception, class... Parts>
[[noreturn, gnu::cold]] void fail(const char* call, const Parts&... parts) {
  throw Exception(join({Part(call), Part(": "), Part(parts)...}));
}

}  // namespace xp::detail
