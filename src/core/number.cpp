#include "core/number.hpp"

#include <memory>
#include <utility>

#include "core/storage.hpp"

namespace xp::detail {
namespace {

struct NumberStorage final : Storage {
  explicit NumberStorage(const ElementBytes& value) : element(value) {}
  ElementBytes element;
};

}  // namespace

Array owned_number(const ElementBytes& element, DType dtype) {
  auto storage = std::make_shared<NumberStorage>(element);
  const Array number = borrowed_number(storage->element, dtype);
  return ArrayAccess::make(ArrayAccess::descriptor(number), std::move(storage));
}

}  // namespace xp::detail
