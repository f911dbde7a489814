#include "core/watch.hpp"

#include <algorithm>
#include <bit>
#include <mutex>

namespace xp::detail {
namespace {

std::uintptr_t address(const char* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

}  // namespace

// Class c holds regions shorter than 2^c bytes, which bounds how far back a search must look.
struct Watch::Registry {
  static constexpr int classes = 64;

  static Registry& get() {
    static auto* const registry = new Registry;  // never destroyed: a static Tape may outlive it
    return *registry;
  }

  std::mutex mutex;
  ByBeginning by_size[classes];
};

Watch::Watch(Region region)
    : end_(address(region.end)),
      size_class_(static_cast<int>(std::bit_width(end_ - address(region.begin)))) {
  Registry& registry = Registry::get();
  const std::lock_guard lock(registry.mutex);
  entry_ = registry.by_size[size_class_].emplace(address(region.begin), this);
  ++count_;
}

Watch::~Watch() {
  const std::lock_guard lock(Registry::get().mutex);
  if (writer() == nullptr) unlist();
}

void Watch::unlist() {
  Registry::get().by_size[size_class_].erase(entry_);
  --count_;
}

void Watch::note_write(const char* call, Region region) {
  const std::uintptr_t begin = address(region.begin);
  Registry& registry = Registry::get();
  const std::lock_guard lock(registry.mutex);
  for (int size_class = 1; size_class < Registry::classes; ++size_class) {
    ByBeginning& watches = registry.by_size[size_class];
    if (watches.empty()) continue;
    auto next = watches.lower_bound(begin - std::min(begin, std::uintptr_t{1} << size_class));
    while (next != watches.end() && next->first < address(region.end)) {
      Watch& watch = *(next++)->second;
      if (watch.end_ <= begin) continue;
      watch.writer_ = call;
      watch.unlist();
    }
  }
}

}  // namespace xp::detail
