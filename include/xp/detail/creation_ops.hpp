#pragma once

// The creation functions on erased operands.

#include <cstdint>
#include <optional>

#include "xp/detail/ops.hpp"
#include "xp/generator.hpp"

namespace xp::detail {

/// What to make. Without a dtype it takes that of `like`, then of `out`, then the default.
struct Creation {
  const char* name;
  Shape shape;
  std::optional<DType> dtype = std::nullopt;
  Destination destination = {};
  /// Gives the memory space and the order.
  const Array* like = nullptr;
};

Array make_empty(const Creation& creation);
Array make_zeros(const Creation& creation);
Array make_ones(const Creation& creation);
Array make_full(const Creation& creation, const Scalar& value);
/// A flat destination gets as many elements as the strides reach.
Array make_empty_strided(const Creation& creation, const Strides& strides);
Array make_eye(const Creation& creation, std::int64_t k);

Array make_arange(const Creation& creation, const Scalar& start, const Scalar& stop,
                  const Scalar& step);
Array make_range(const Creation& creation, const Scalar& start, const Scalar& end,
                 const Scalar& step);
Array make_linspace(const Creation& creation, const Scalar& start, const Scalar& stop,
                    bool endpoint);
Array make_logspace(const Creation& creation, double start, double stop, bool endpoint,
                    double base);

Array make_rand(const Creation& creation, Generator& generator);
Array make_randn(const Creation& creation, Generator& generator);
Array make_randint(const Creation& creation, Generator& generator, const Scalar& low,
                   const Scalar& high);
Array make_randperm(const Creation& creation, Generator& generator);

}  // namespace xp::detail
