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
  // Bit c is set while class c holds a region.
  std::uint64_t classes_in_use = 0;
};

Watch::Watch(Region region)
    : end_(address(region.end)),
      size_class_(static_cast<int>(std::bit_width(end_ - address(region.begin)))) {
  Registry& registry = Registry::get();
  const std::lock_guard lock(registry.mutex);
  entry_ = registry.by_size[size_class_].emplace(address(region.begin), this);
  registry.classes_in_use |= std::uint64_t{1} << size_class_;
  ++count_;
}

Watch::~Watch() {
  const std::lock_guard lock(Registry::get().mutex);
  if (writer() == nullptr) unlist();
}

void Watch::unlist() {
  Registry& registry = Registry::get();
  registry.by_size[size_class_].erase(entry_);
  if (registry.by_size[size_class_].empty())
    registry.classes_in_use &= ~(std::uint64_t{1} << size_class_);
  --count_;
}

void Watch::note_write(const char* call, Region region) {
  const std::uintptr_t begin = address(region.begin);
  Registry& registry = Registry::get();
  const std::lock_guard lock(registry.mutex);
  // Class 0 holds the empty regions, which no write can reach.
  for (std::uint64_t left = registry.classes_in_use & ~std::uint64_t{1}; left != 0;
       left &= left - 1) {
    const int size_class = std::countr_zero(left);
    ByBeginning& watches = registry.by_size[size_class];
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
