#pragma once

// The functions that make arrays of random numbers. rand, randn and randint take every form that
// `zeros` does, with the generator and any bounds before the shape, and return a View or an Array
// as it does.
//
// Each call that succeeds advances the generator by one, whatever its size. A call throws a
// ValueError for more than 2^41 numbers, and a StateError once the generator has made 2^48 calls.

#include "xp/detail/creation_forms.hpp"
#include "xp/generator.hpp"

namespace xp {

/// `rand[<T>](generator, n, 3)` and `rand_like(generator, x)` return numbers that are uniform in
/// [0, 1). They throw a TypeError unless the dtype is float32 or float64.
XP_DETAIL_FILLER(rand, (Generator & generator, ), (detail::make_rand(creation, generator)))

/// `randn[<T>](generator, n, 3)` and `randn_like(generator, x)` return numbers from the standard
/// normal distribution. They throw a TypeError unless the dtype is float32 or float64.
XP_DETAIL_FILLER(randn, (Generator & generator, ), (detail::make_randn(creation, generator)))

/// `randint[<T>](generator, low, high, n, 3)` and `randint_like(generator, low, high, x)` return
/// integers that are uniform in [low, high), without bias. They throw a TypeError unless the dtype
/// is an integer, and a ValueError unless low < high and both low and high - 1 fit it.
XP_DETAIL_FILLER(randint, (Generator & generator, const Scalar& low, const Scalar& high, ),
                 (detail::make_randint(creation, generator, low, high)))

/// `randperm[<T>](generator, n)` returns 0 to n - 1, with each order equally likely. Throws a
/// TypeError unless the dtype is an integer, and a ValueError if `n` is negative or n - 1 does not
/// fit the dtype.
XP_DETAIL_CREATE(randperm, (), (Generator & generator, Int n), CreateOptions, 1, ({n}),
                 (detail::make_randperm(creation, generator)))

}  // namespace xp
