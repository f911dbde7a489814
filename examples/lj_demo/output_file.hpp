#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace lj {

/// A regular file is replaced whole or not at all. A device or a pipe is written directly.
class OutputFile {
 public:
  /// Throws if `path` cannot be written, and leaves its contents alone.
  explicit OutputFile(std::string path);

  void write(std::string_view text) const;

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };
  using Stream = std::unique_ptr<std::FILE, Close>;

  Stream adopt(int descriptor) const;
  std::string temporary_pattern() const;
  void put(std::FILE* file, std::string_view text) const;
  [[noreturn]] void fail(int error) const;

  std::string path_;
  std::filesystem::path target_;
  Stream direct_;
};

}  // namespace lj
