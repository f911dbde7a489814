#pragma once

// A YAML file that remembers what was read, so that no option can go unnoticed.

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "xp/error.hpp"

namespace xp::detail::md::deepmd {

/// A model file that is damaged, or that asks for something that is not implemented.
using ModelError = ValueError;

struct Numbers {
  std::vector<std::int64_t> shape;
  std::vector<double> values;
};

/// A place in the file. Every failure names the file and the path to it.
class Entry {
 public:
  struct Item;
  using Words = std::initializer_list<std::string_view>;

  static Entry read_file(const std::string& path);

  Entry operator[](std::string_view key) const;
  /// Whether the key is there, and not null.
  bool has(std::string_view key) const;
  std::vector<Entry> items() const;
  /// As items, but there must be `count`.
  std::vector<Entry> items(std::size_t count) const;

  std::string text() const;
  bool truth() const;
  /// Finite.
  double number() const;
  int integer(int lowest, int highest) const;
  /// A NumPy array, as DeePMD-kit writes one. Every value is finite.
  Numbers numbers() const;

  /// For keys that only training reads, or that repeat what is read elsewhere.
  void skip(Words keys) const;
  /// For options that are not implemented: each must be absent, null, None, false, 0, empty or a
  /// list of nulls.
  void require_off(Words keys) const;
  /// The same for every key of this map that nothing has asked for, except comments: `_comment`.
  void require_rest_off() const;
  /// The key must be absent, or have one of these values.
  void require_among(std::string_view key, Words values) const;
  /// Fails at the first key below this entry that nothing has asked for.
  void require_all_read() const;

  [[noreturn]] void fail(const std::string& reason) const;

 private:
  Entry(std::shared_ptr<const Item> node, std::string place);
  const Item* find(std::string_view key) const;

  std::shared_ptr<const Item> node_;
  std::string place_;
};

}  // namespace xp::detail::md::deepmd
