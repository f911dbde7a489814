#include "core/storage.hpp"

#include <algorithm>
#include <utility>

#include "core/capture.hpp"
#include "core/geometry.hpp"
#include "core/runtime.hpp"
#include "xp/detail/ops.hpp"

namespace xp::detail {
namespace {

// Needs no record of uses: Kokkos waits for the device before it frees a View.
class ViewStorage final : public Storage {
 public:
  ViewStorage(const Descriptor& descriptor, void* view, void (*release)(void*),
              int (*use_count)(const void*))
      : region_(region_of(ArrayAccess::make(descriptor))),
        view_(view),
        release_(release),
        use_count_(use_count) {}

  std::optional<Region> own_region() const override {
    return use_count_(view_) == 1 ? std::optional(region_) : std::nullopt;
  }

  ~ViewStorage() override {
    if (runtime::is_finalized()) {
      keep_forever(view_);
    } else {
      release_(view_);
    }
  }

 private:
  Region region_;
  void* view_;
  void (*release_)(void*);
  int (*use_count_)(const void*);
};

struct AliasStorage final : Storage {
  AliasStorage(std::shared_ptr<Storage> memory, Region covered)
      : owner(std::move(memory)), region(covered) {}

  void note_use(Instance instance) override {
    if (owner) owner->note_use(instance);
  }
  std::optional<Region> own_region() const override { return region; }

  std::shared_ptr<Storage> owner;
  Region region;
};

const std::shared_ptr<Storage>& owner_of(const Array& array) {
  const std::shared_ptr<Storage>& storage = ArrayAccess::storage(array);
  const auto* alias = dynamic_cast<const AliasStorage*>(storage.get());
  return alias != nullptr ? alias->owner : storage;
}

}  // namespace

Array share(const Descriptor& descriptor, void* owner, void (*release)(void*),
            int (*use_count)(const void*)) {
  return ArrayAccess::make(descriptor,
                           std::make_shared<ViewStorage>(descriptor, owner, release, use_count));
}

Region region_of(const Array& array) {
  if (is_placeholder(array)) return {};
  if (array.size() == 0 || array.data() == nullptr) return {bytes_of(array), bytes_of(array)};
  const Span span = span_of(array.shape(), array.strides());
  const int item = itemsize(array.dtype());
  return {bytes_of(array) + span.first * item, bytes_of(array) + (span.last + 1) * item};
}

bool is_sole_owner(const Array& array) {
  const std::shared_ptr<Storage>& storage = ArrayAccess::storage(array);
  if (storage.use_count() != 1) return false;
  if (storage->is_pooled()) return true;
  const std::shared_ptr<Storage>& owner = owner_of(array);
  return owner.use_count() == 1 && owner->is_pooled();
}

Array alias_of(const Array& array) {
  if (is_placeholder(array)) return Capture::required("xp").alias_of(array, false);
  return ArrayAccess::make(ArrayAccess::descriptor(array),
                           std::make_shared<AliasStorage>(owner_of(array), region_of(array)));
}

Array unaliased(const Array& array) {
  if (is_placeholder(array)) return Capture::required("xp").snapshot_of(array);
  return ArrayAccess::make(ArrayAccess::descriptor(array), owner_of(array));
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
