#pragma once

// All that xp takes from Kokkos beyond its public interface. The lint keeps it in this file, so a
// new release of Kokkos can break nothing else.

#include <Kokkos_Core.hpp>

namespace Kokkos {
// Declaring it here spares every user the time that its header takes to compile.
template <typename DataType, class... Properties>
class DynRankView;
}  // namespace Kokkos

namespace xp::detail {

/// Matches a DynRankView, which is a View of seven axes that knows its rank at run time.
template <class V>
concept WrapsFullRankView = requires(const V& view) { view.ConstDownCast(); };

/// Gives `unowned`, which lies inside `owner`, a share in the owner's allocation. Kokkos has no
/// public way to share an allocation under new strides.
template <class Result, class Owner>
Result share_allocation(const Owner& owner, const Result& unowned) {
  if constexpr (WrapsFullRankView<Owner>) {
    return share_allocation(owner.ConstDownCast(), unowned);
  } else if constexpr (requires { unowned.data_handle().tracker(); }) {
    return Result(typename Result::data_handle_type(owner.impl_track(), unowned.data()),
                  unowned.mapping());
  } else {
    return Result(owner.impl_track(), unowned.impl_map());
  }
}

}  // namespace xp::detail
