#pragma once

// Files, through POSIX. Each failure is a ValueError that begins with `context`.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

namespace xp::detail {

class FileDescriptor {
 public:
  explicit FileDescriptor(int number) : number_(number) {}
  ~FileDescriptor() { close(); }
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;

  int get() const { return number_; }
  bool close();

 private:
  int number_;
};

class InputFile {
 public:
  /// It must be a regular file, whose size can be known before anything is allocated.
  InputFile(const char* context, const std::string& path);

  std::int64_t size() const { return size_; }
  void read(std::int64_t offset, char* to, std::int64_t bytes) const;

 private:
  const char* context_;
  FileDescriptor file_;
  std::int64_t size_ = 0;
};

/// Either the file has all the parts afterwards, or it is as it was. Follows symbolic links and
/// keeps the permissions. A pipe or a device is written directly.
void replace_file(const char* context, const std::string& path,
                  std::initializer_list<std::string_view> parts);

}  // namespace xp::detail
