#pragma once

#include <cstdint>
#include <cstring>
#include <regex>
#include <string>

namespace xp_test {

/// A safetensors file as its header and the rest, so that a test can change the length of the
/// first.
struct FileParts {
  explicit FileParts(const std::string& bytes) {
    std::uint64_t length = 0;
    std::memcpy(&length, bytes.data(), sizeof length);
    header = bytes.substr(sizeof length, length);
    tensors = bytes.substr(sizeof length + length);
  }
  std::string joined() const {
    const std::uint64_t length = header.size();
    return std::string(reinterpret_cast<const char*>(&length), sizeof length) + header + tensors;
  }
  // The operations are JSON in a string, so `from` and `to` write each of their quotes as '.
  FileParts with(std::string from, std::string to) const {
    for (std::string* text : {&from, &to})
      *text = std::regex_replace(*text, std::regex("'"), "\\\"");
    FileParts changed = *this;
    changed.header.replace(header.find(from), from.size(), to);
    return changed;
  }

  std::string header;
  std::string tensors;
};

}  // namespace xp_test
