#pragma once

// The safetensors container: 8 bytes that give the length of a JSON header, that header, and then
// the elements of each tensor, little-endian and row-major.

#include <map>
#include <string>
#include <vector>

#include "core/call.hpp"
#include "io/file.hpp"

namespace xp::detail {

/// A header is refused past this size, before any of it is read.
inline constexpr int64_t most_safetensors_header_bytes = int64_t{32} << 20;

using Metadata = std::map<std::string, std::string>;

/// Writes dense host arrays of real dtypes. Either the file has all of them afterwards, or it is
/// as it was.
void write_safetensors(const char* context, const std::string& path, const Metadata& metadata,
                       const std::map<std::string, Array>& tensors);

/// An open file whose header has been checked: its tensors fill the rest of it, without overlap.
class SafetensorsFile {
 public:
  struct Tensor {
    DType dtype;
    Shape shape;
    /// Its elements start this far into the file.
    int64_t offset;
  };

  /// `context` starts each error's message, and must outlive this object.
  SafetensorsFile(const char* context, const std::string& path);

  const Metadata& metadata() const { return metadata_; }
  const std::map<std::string, Tensor>& tensors() const { return tensors_; }
  /// Reads a tensor's bytes into a dense host array that has as many.
  void read(const Tensor& tensor, const Array& elements) const;

 private:
  std::string read_header();

  const char* context_;
  InputFile file_;
  Metadata metadata_;
  std::map<std::string, Tensor> tensors_;
};

}  // namespace xp::detail
