#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "core/message.hpp"
#include "core/primitive.hpp"

namespace xp::detail::program {

/// Reads the attributes of one operation. Each function throws an error that names the attribute if
/// it is missing, of another kind, or out of range for the operands.
class AttributeReader {
 public:
  AttributeReader(const char* call, const std::string& operation, const Attributes& attributes,
                  Operands operands)
      : call_(call), operation_(operation), attributes_(attributes), operands_(operands) {}

  const Array& operand(int position) const { return operands_[position]; }
  int operand_count() const { return operands_.size(); }

  bool flag(const char* name);
  int64_t integer(const char* name);
  /// These return a number, or the code of a symbolic size.
  int64_t size(const char* name);
  std::optional<int64_t> optional_size(const char* name);
  Shape shape(const char* name);
  /// These return one axis, or distinct axes, of operand 0.
  int axis(const char* name = "axis");
  Shape axes();
  DType dtype();
  Function function();
  /// Returns the position of the attribute's word among the choices.
  int choice(const char* name, std::initializer_list<std::string_view> words);

  template <class... Parts>
  void require(bool condition, const Parts&... complaint) const {
    if (!condition) fail<ValueError>(call_, "in ", operation_, ", ", complaint...);
  }
  /// Refuses an attribute that nothing has asked for, since it might change the meaning.
  void require_all_read() const;

 private:
  const Attribute::Value& find(const char* name);
  template <class T>
  const T& get(const char* name, const char* kind);

  const char* call_;
  const std::string& operation_;
  const Attributes& attributes_;
  Operands operands_;
  /// Bit k is set once attribute k has been read.
  std::uint64_t read_ = 0;
};

/// Returns the dtype that xp::name calls so.
std::optional<DType> dtype_named(std::string_view word);

}  // namespace xp::detail::program
