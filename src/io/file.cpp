// This file implements reads and writes that resume after a signal or a partial transfer. A file is
// replaced by writing a temporary one in the same folder and renaming it, which is atomic.

#include "io/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

#include "core/message.hpp"

namespace xp::detail {
namespace {

constexpr std::size_t most_bytes_at_once = std::size_t{1} << 30;

[[noreturn]] void throw_system_error(const char* context, const char* action) {
  fail<ValueError>(context, "cannot ", action, ": ", std::generic_category().message(errno));
}

void write_all(const char* context, const FileDescriptor& file,
               const std::vector<std::string_view>& parts) {
  for (std::string_view rest : parts) {
    while (!rest.empty()) {
      const ssize_t written =
          ::write(file.get(), rest.data(), std::min(rest.size(), most_bytes_at_once));
      if (written < 0 && errno != EINTR) throw_system_error(context, "write the file");
      if (written > 0) rest.remove_prefix(static_cast<std::size_t>(written));
    }
  }
}

// Follows a chain of links to its end, even if the last target does not exist yet.
std::filesystem::path follow_links(std::filesystem::path path) {
  constexpr int most_links = 40;
  std::error_code error;
  for (int link = 0; link < most_links && std::filesystem::is_symlink(path, error); ++link) {
    path = path.parent_path() / std::filesystem::read_symlink(path, error);
  }
  return path;
}

}  // namespace

bool FileDescriptor::close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

// The file is opened without blocking, so that a pipe with no writer is refused and not waited for.
InputFile::InputFile(const char* context, const std::string& path)
    : context_(context), file_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status{};
  if (file_.get() < 0 || ::fstat(file_.get(), &status) != 0)
    throw_system_error(context, "open the file");
  if (!S_ISREG(status.st_mode))
    fail<ValueError>(
        context, S_ISDIR(status.st_mode) ? "this is a directory" : "this is not a regular file");
  size_ = status.st_size;
}

void InputFile::read(std::int64_t offset, char* to, std::int64_t bytes) const {
  for (std::int64_t done = 0; done < bytes;) {
    const ssize_t got = ::pread(
        file_.get(), to + done,
        std::min(static_cast<std::size_t>(bytes - done), most_bytes_at_once), offset + done);
    if (got < 0 && errno != EINTR) throw_system_error(context_, "read the file");
    if (got == 0) fail<ValueError>(context_, "the file was truncated while it was being read");
    if (got > 0) done += got;
  }
}

void replace_file(const char* context, const std::string& path,
                  const std::vector<std::string_view>& parts) {
  struct stat old{};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (!exists && (errno != ENOENT || path.empty())) throw_system_error(context, "open the file");
  if (exists) {
    // Renaming would get round a file's write protection, and would replace a device.
    FileDescriptor file(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (file.get() < 0) throw_system_error(context, "open the file");
    if (!S_ISREG(old.st_mode)) return write_all(context, file, parts);
  }

  const std::filesystem::path target = follow_links(path);
  std::random_device entropy;
  const std::filesystem::path temporary =
      target.parent_path() / join({".xp-", entropy(), "-", entropy(), ".tmp"});
  FileDescriptor file(::open(temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                             exists ? old.st_mode & 0777 : 0666));
  if (file.get() < 0) throw_system_error(context, "create a file in its folder");
  try {
    // This restores the permissions that the umask removed, where the file system can.
    if (exists) ::fchmod(file.get(), old.st_mode & 0777);
    write_all(context, file, parts);
    if (::fsync(file.get()) != 0 || !file.close()) throw_system_error(context, "write the file");
    if (::rename(temporary.c_str(), target.c_str()) != 0)
      throw_system_error(context, "replace the file");
  } catch (...) {
    ::unlink(temporary.c_str());
    throw;
  }
}

}  // namespace xp::detail
