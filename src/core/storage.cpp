#include "core/storage.hpp"

#include <algorithm>
#include <utility>

#include "core/runtime.hpp"
#include "xp/detail/ops.hpp"

namespace xp::detail {
namespace {

// Needs no record of uses: Kokkos waits for the device before it frees a View.
class ViewStorage final : public Storage {
 public:
  ViewStorage(void* view, void (*release)(void*)) : view_(view), release_(release) {}

  ~ViewStorage() override {
    if (runtime::is_finalized()) {
      keep_forever(view_);
    } else {
      release_(view_);
    }
  }

 private:
  void* view_;
  void (*release_)(void*);
};

}  // namespace

Array share(const Descriptor& descriptor, void* owner, void (*release)(void*)) {
  return ArrayAccess::make(descriptor, std::make_shared<ViewStorage>(owner, release));
}

void QueuedUses::add(Instance instance) {
  const std::uint32_t id = runtime::device_instance_id(instance);
  const std::lock_guard lock(mutex_);
  if (std::ranges::find(uses_, id, &Use::id) == uses_.end()) {
    uses_.push_back({id, runtime::hold_device_instance(instance)});
  }
}

void QueuedUses::wait() {
  if (uses_.empty()) return;
  if (runtime::is_finalized()) {
    keep_forever(new std::vector<Use>(std::move(uses_)));
  } else {
    for (const Use& use : uses_) runtime::fence({Backend::device, use.instance.get()});
  }
  uses_.clear();
}

void keep_forever(const void* pointer) {
  struct Kept {
    std::mutex mutex;
    std::vector<const void*> pointers;
  };
  static auto* const kept = new Kept;  // never destroyed: static Arrays may outlive any static here
  const std::lock_guard lock(kept->mutex);
  kept->pointers.push_back(pointer);
}

}  // namespace xp::detail
