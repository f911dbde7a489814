#pragma once

// This header reads and writes files through POSIX. Each failure is a ValueError whose message
// begins with `context`.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace xp::detail {

/// Owns a descriptor and closes it when destroyed. A negative number means that none is open.
class FileDescriptor {
 public:
  explicit FileDescriptor(int number) : number_(number) {}
  ~FileDescriptor() { close(); }
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;

  int get() const { return number_; }
  /// Closes the file now and returns whether that succeeded, which the destructor cannot report.
  bool close();

 private:
  int number_;
};

class InputFile {
 public:
  /// The path must name a regular file, whose size can be known before anything is allocated.
  /// `context` must outlive this object.
  InputFile(const char* context, const std::string& path);

  std::int64_t size() const { return size_; }
  /// Reads exactly `bytes` bytes, or throws.
  void read(std::int64_t offset, char* to, std::int64_t bytes) const;

 private:
  const char* context_;
  FileDescriptor file_;
  std::int64_t size_ = 0;
};

/// Writes the parts, in order, as the file's new contents. Either the file has all of them
/// afterwards, or it is as it was. This follows symbolic links and keeps the permissions. A pipe or
/// a device is written directly.
void replace_file(const char* context, const std::string& path,
                  const std::vector<std::string_view>& parts);

}  // namespace xp::detail
