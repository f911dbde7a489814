#include "output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <deque>
#include <system_error>
#include <utility>
#include <vector>

namespace xp_apps {
namespace {

using FileStatus = struct stat;

/// Unlike `canonical`, follows a link whose target does not exist yet.
std::filesystem::path follow_links(std::filesystem::path path) {
  while (std::filesystem::is_symlink(path)) {
    path = path.parent_path() / std::filesystem::read_symlink(path);
  }
  return path;
}

bool is_open_as(const FileStatus& file, int descriptor) {
  FileStatus opened{};
  return ::fstat(descriptor, &opened) == 0 && opened.st_dev == file.st_dev &&
         opened.st_ino == file.st_ino;
}

/// Those of the file being replaced, or those that any new file would get.
mode_t permissions_for(const std::filesystem::path& path) {
  FileStatus status{};
  if (::stat(path.c_str(), &status) == 0) return static_cast<mode_t>(status.st_mode & 0777U);
  const mode_t mask = ::umask(0);
  ::umask(mask);
  return static_cast<mode_t>(0666U & ~mask);
}

}  // namespace

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  FileStatus status{};
  if (::stat(path_.c_str(), &status) == 0) {
    // Standard output may be redirected to a file, which a rename would take from under it.
    for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
      if (is_open_as(status, descriptor)) {
        direct_ = adopt(::dup(descriptor));
        return;
      }
    }
    if (!S_ISREG(status.st_mode)) {
      direct_ = adopt(::open(path_.c_str(), O_WRONLY | O_NOCTTY));
      return;
    }
    if (::access(path_.c_str(), W_OK) != 0) fail(errno);
  } else if (errno != ENOENT || path_.empty()) {
    fail(errno);
  }

  // The probe is removed at once, so that an interrupted run leaves nothing behind.
  target_ = follow_links(path_);
  ::unlink(make_temporary().c_str());
}

void OutputFile::write(std::string_view text) const {
  if (direct_) {
    put(direct_.get(), text);
    return;
  }
  std::string temporary = temporary_pattern();
  const Stream file = adopt(::mkstemp(temporary.data()));
  try {
    put(file.get(), text);
    // Some file systems have no permissions; that is no reason to lose the result.
    ::fchmod(::fileno(file.get()), permissions_for(target_));
    if (::fsync(::fileno(file.get())) != 0) fail(errno);
    if (std::rename(temporary.c_str(), target_.c_str()) != 0) fail(errno);
  } catch (...) {
    ::unlink(temporary.c_str());
    throw;
  }
}

void OutputFile::write_together(
    std::span<const OutputFile> files,
    const std::function<void(std::size_t, const std::string&)>& write_to) {
  struct Move {
    const OutputFile* file;
    std::string from;
    std::string to;
  };
  // Every old file moves aside before any new one moves in.
  std::deque<Move> moves;
  std::vector<std::string> temporaries;
  const auto remove_temporaries = [&] {
    for (const std::string& path : temporaries) ::unlink(path.c_str());
  };
  std::size_t done = 0;
  try {
    for (std::size_t k = 0; k < files.size(); ++k) {
      const OutputFile& file = files[k];
      const std::string place =
          file.direct_ ? file.path_ : temporaries.emplace_back(file.make_temporary());
      try {
        write_to(k, place);
      } catch (const std::runtime_error& error) {
        // The writer's message names the temporary file, which means nothing to the user.
        const std::string_view message = error.what();
        throw std::runtime_error(
            "cannot write '" + file.path_ + "'" +
            std::string(message.substr(std::min(message.rfind(": "), message.size()))));
      }
      if (file.direct_) continue;
      ::chmod(place.c_str(), permissions_for(file.target_));
      moves.push_back({&file, place, file.target_});
      if (std::filesystem::exists(file.target_))
        moves.push_front({&file, file.target_, temporaries.emplace_back(file.make_temporary())});
    }
    for (; done < moves.size(); ++done) {
      if (std::rename(moves[done].from.c_str(), moves[done].to.c_str()) != 0)
        moves[done].file->fail(errno);
    }
  } catch (...) {
    // An old file that cannot be moved back is left under its temporary name, and not deleted.
    while (done > 0 && std::rename(moves[done - 1].to.c_str(), moves[done - 1].from.c_str()) == 0)
      --done;
    if (done == 0) remove_temporaries();
    throw;
  }
  remove_temporaries();
}

std::string OutputFile::make_temporary() const {
  std::string path = temporary_pattern();
  const Stream file = adopt(::mkstemp(path.data()));
  return path;
}

OutputFile::Stream OutputFile::adopt(int descriptor) const {
  if (descriptor < 0) fail(errno);
  Stream file(::fdopen(descriptor, "w"));
  if (!file) {
    const int error = errno;
    ::close(descriptor);
    fail(error);
  }
  return file;
}

std::string OutputFile::temporary_pattern() const {
  return (target_.parent_path() / ".xp-XXXXXX").string();
}

void OutputFile::put(std::FILE* file, std::string_view text) const {
  if (std::fwrite(text.data(), 1, text.size(), file) != text.size() || std::fflush(file) != 0) {
    fail(errno);
  }
}

void OutputFile::fail(int error) const {
  throw std::system_error(error, std::generic_category(), "cannot write '" + path_ + "'");
}

}  // namespace xp_apps
