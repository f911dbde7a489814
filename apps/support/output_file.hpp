#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace xp_apps {

/// A regular file is replaced whole or not at all. A device or a pipe is written directly.
class OutputFile {
 public:
  /// Throws if `path` cannot be written, and leaves its contents alone.
  explicit OutputFile(std::string path);

  void write(std::string_view text) const;

  /// Replaces all of the files or, if it throws, none. At no time are some old and some new.
  /// `write_to(k, path)` puts the contents of `files[k]` at `path`.
  static void write_together(std::span<const OutputFile> files,
                             const std::function<void(std::size_t, const std::string&)>& write_to);

 private:
  struct Close {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
  };
  using Stream = std::unique_ptr<std::FILE, Close>;

  Stream adopt(int descriptor) const;
  std::string temporary_pattern() const;
  std::string make_temporary() const;
  void put(std::FILE* file, std::string_view text) const;
  [[noreturn]] void fail(int error) const;

  std::string path_;
  std::filesystem::path target_;
  Stream direct_;
};

}  // namespace xp_apps
