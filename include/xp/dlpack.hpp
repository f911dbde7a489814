#pragma once

// Exchange with NumPy, PyTorch and others, without a copy. The two structs are those of the
// upstream <dlpack/dlpack.h>, version 1.0 or later.

#include "xp/array.hpp"

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace xp {

/// Takes ownership, even when it throws: the deleter is called exactly once, when the last Array
/// is gone and the kernels queued on it have ended. The data must be ready for the instance.
Array from_dlpack(DLManagedTensorVersioned* tensor);
Array from_dlpack(DLManagedTensor* tensor);

/// Fences the instance, and keeps `x` alive until the consumer calls the deleter.
[[nodiscard]] DLManagedTensorVersioned* to_dlpack(const Array& x);

/// For consumers from before DLPack 1.0. It has no read-only flag, so such data is a ValueError.
[[nodiscard]] DLManagedTensor* to_dlpack_unversioned(const Array& x);

}  // namespace xp
