#pragma once

// Exchange with NumPy, PyTorch and others through DLPack, without a copy. The two structs are those
// of the upstream <dlpack/dlpack.h>, version 1.0 or later.

#include "xp/array.hpp"

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace xp {

/// Returns an Array on the memory of `tensor`, read-only if the tensor is. The data must be ready
/// for the instance. Takes ownership, even when it throws: the deleter is called exactly once, when
/// the last Array is gone and the kernels queued on it have ended.
/// Throws a TypeError for a dtype that xp lacks or a device that it cannot reach, a ShapeError for
/// more than 8 axes, and a ValueError for a null, malformed or misaligned tensor, or one whose
/// version is not 1.x.
Array from_dlpack(DLManagedTensorVersioned* tensor);

/// Imports a tensor from before DLPack 1.0, on the same terms. The Array is always writable.
Array from_dlpack(DLManagedTensor* tensor);

/// Returns a version 1.0 tensor on the memory of `x`, flagged read-only if `x` is. Fences the
/// instance, and keeps `x` alive until the consumer calls the deleter.
[[nodiscard]] DLManagedTensorVersioned* to_dlpack(const Array& x);

/// Exports `x` as to_dlpack does, for consumers from before DLPack 1.0. That form has no read-only
/// flag, so read-only data is a ValueError.
[[nodiscard]] DLManagedTensor* to_dlpack_unversioned(const Array& x);

}  // namespace xp
