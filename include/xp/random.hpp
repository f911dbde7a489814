#pragma once

// These take every form that `zeros` does, with the generator and any bounds before the shape.
// Each call that succeeds advances the generator by one, whatever its size.

#include "xp/detail/creation_forms.hpp"
#include "xp/generator.hpp"

namespace xp {

/// `rand[<T>](generator, n, 3)`, `rand_like(generator, x)`: uniform in [0, 1).
XP_DETAIL_FILLER(rand, (Generator & generator, ), (detail::make_rand(creation, generator)))

/// `randn[<T>](generator, n, 3)`, `randn_like(generator, x)`: the standard normal distribution.
XP_DETAIL_FILLER(randn, (Generator & generator, ), (detail::make_randn(creation, generator)))

/// `randint[<T>](generator, low, high, n, 3)`, `randint_like(generator, low, high, x)`: uniform
/// in [low, high), without bias.
XP_DETAIL_FILLER(randint, (Generator & generator, const Scalar& low, const Scalar& high, ),
                 (detail::make_randint(creation, generator, low, high)))

/// `randperm[<T>](generator, n)`: 0 to n - 1, each order equally likely.
XP_DETAIL_CREATE(randperm, (), (Generator & generator, Int n), CreateOptions, 1, ({n}),
                 (detail::make_randperm(creation, generator)))

}  // namespace xp
