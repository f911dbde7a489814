// Wide work that keeps its channels apart gets a position for each atom and channel.

#include <gmock/gmock.h>

#include "support/instruction_sets.hpp"
#include "support/programs.hpp"

namespace xp_test::XP_TEST_FILE {
namespace {

using testing::HasSubstr;
using xp::ellipsis;
using xp::newaxis;
using xp::slice;

constexpr int64_t components = 16;

// `model` takes features of shape (atoms, channels, components), and three numbers for each atom.
// The function gives its result, and the gradients for both.
template <class Model>
std::string listing_with_gradients(DType dtype, int64_t channels, const Model& model) {
  const auto function = [&](const Arrays& in) -> Arrays {
    xp::Tape tape;
    const Arrays leaves{tape.leaf(in[0]), tape.leaf(in[1])};
    const Array y = model(leaves[0], leaves[1]);
    Arrays results = xp::grad(xp::sum(xp::sin(y)), leaves);
    results.push_back(y.detach());
    return results;
  };
  Random random(channels);
  std::vector<Arrays> inputs;
  for (const int64_t atoms : {0, 1, 11}) {
    inputs.push_back({upload(random.reals(dtype, {atoms, channels, components}, -1, 1)),
                      upload(random.reals(dtype, {atoms, 3}, -1, 1))});
  }
  return listing_of(expect_same_captured(
      function, {{dtype, {"atoms", channels, components}}, {dtype, {"atoms", 3}}}, inputs, 2048));
}

Array sparse_constant(Random& random, DType dtype, const Shape& shape, const Shape& pattern) {
  return upload(random.reals(dtype, shape, -1, 1)) *
         (upload(random.reals(dtype, pattern, 0, 1)) < 0.05);
}

TEST(Channels, ProductsOfThreeFeaturesStreamAlongThem) {
  Random random(1);
  for (const DType dtype : float_dtypes) {
    const Array weights = upload(random.reals(dtype, {3, 4, 48}, -1, 1));
    const Array coupling = sparse_constant(random, dtype, {16, 16, 16, 4}, {16, 16, 16, 4});
    const std::string listing =
        listing_with_gradients(dtype, 48, [&](const Array& x, const Array& kinds) {
          const Array weighted = x(ellipsis, newaxis) * xp::einsum("ae,ekc->ack", {kinds, weights})(
                                                            ellipsis, newaxis, slice());
          const Array pairs = xp::einsum("acik,wvik->acwv", {weighted, coupling});
          return xp::einsum("acw,acw->ac", {xp::einsum("acwv,acv->acw", {pairs, x}), x});
        });
    EXPECT_THAT(listing, HasSubstr("stream along [48 * atoms]"));
    EXPECT_THAT(listing, testing::Not(HasSubstr("(atoms, 48, 16, 16)")));
  }
}

// Tiles of 48 channels read their weights as whole vectors, and those of 35 cannot.
TEST(Channels, EachHasItsOwnSparseWeights) {
  Random random(2);
  for (const int64_t channels : {35, 48}) {
    const Array weights =
        sparse_constant(random, xp::float32, {channels, 3, 16, 16, 16}, {3, 16, 16, 16});
    const auto model = [&](const Array& x, const Array& kinds) {
      const Array by_kind = xp::einsum("ae,aci->acei", {kinds, x});
      return xp::einsum("acwv,acv->acw", {xp::einsum("acei,ceiwv->acwv", {by_kind, weights}), x});
    };
    for_each_instruction_set([&] {
      EXPECT_THAT(listing_with_gradients(xp::float32, channels, model),
                  HasSubstr("stream along [" + std::to_string(channels)));
    });
  }
}

TEST(Channels, WorkThatMixesThemKeepsItsAtoms) {
  const auto model = [](const Array& x, const Array& /*kinds*/) {
    const Array y = x(ellipsis, newaxis) * x(ellipsis, newaxis, slice());
    const xp::Size atoms = x.symbolic_extent(0);
    return xp::cumulative_sum(xp::reshape(y, {atoms, 8192}), {.axis = 1}) / 64;
  };
  EXPECT_THAT(listing_with_gradients(xp::float64, 32, model), testing::Not(HasSubstr("along [")));
}

// Each step works on a value with the axes (atoms, channels, 16, 16), but in a random arrangement.
class RandomChannelWork {
 public:
  static constexpr int64_t channels = 32;

  explicit RandomChannelWork(int seed) : random_(seed) {}

  Array operator()(const Array& x, const Array& kinds) {
    Array y = x(ellipsis, newaxis) * x(ellipsis, newaxis, slice());
    for (int step = 0; step < 5; ++step) y = xp::tanh(changed(y, x, kinds));
    return xp::mean(y, {.axis = random_.one_in(2) ? Shape{2, 3} : Shape{3}});
  }

 private:
  Array constant(const Shape& shape) { return upload(random_.reals(xp::float64, shape, -1, 1)); }

  Array changed(const Array& y, const Array& x, const Array& kinds) {
    const xp::Size atoms = y.symbolic_extent(0);
    switch (random_.below(13)) {
      case 0:
        return y * constant({channels, 1, 16}) + constant({16, 1});
      case 1:
        return y + kinds(slice(), 1, newaxis, newaxis, newaxis);
      case 2:
        return xp::matmul(y, constant({16, 16})) / 4;
      case 3:
        return xp::matmul(constant({channels, 16, 16}), y) / 4;
      case 4:
        return xp::reshape(xp::matmul(xp::reshape(y, {-1, 16}), constant({16, 16})), y.shape());
      case 5:
        return xp::moveaxis(xp::sin(xp::moveaxis(y, 0, 2) * constant({channels, 16, 1, 1})), 2, 0);
      case 6:
        return xp::concat({y(ellipsis, slice(5, {})), y(ellipsis, slice(5))}, {.axis = 3});
      case 7:
        return y - xp::mean(y, {.axis = 2, .keepdims = true}) + y(slice(), slice(), 3, newaxis);
      case 8: {
        const Array last = xp::reshape(xp::moveaxis(y, 1, 3), {atoms, 16, 16 * channels});
        const Array mixed = xp::matmul(constant({16, 16}), last) / 4;
        return xp::moveaxis(xp::reshape(mixed, {atoms, 16, 16, channels}), 3, 1);
      }
      case 9: {
        const Array z = y + 0.5;
        z.set({ellipsis, 2, slice()}, x);
        return z;
      }
      // The rest mix the channels or the atoms, and so end a group.
      case 10:
        return y + xp::flip(y, {.axis = 1});
      case 11:
        return y + xp::sum(y, {.axis = 0}) / 16;
      default:
        return xp::reshape(xp::swapaxes(y, 1, 3), y.shape());
    }
  }

  Random random_;
};

TEST(Channels, RandomWorkMatchesItsCalls) {
  int with_channels = 0;
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    const std::string listing = listing_with_gradients(
        xp::float64, RandomChannelWork::channels,
        [&](const Array& x, const Array& kinds) { return RandomChannelWork(seed)(x, kinds); });
    with_channels += occurrences(listing, "stream along [") > 0 ? 1 : 0;
  }
  EXPECT_GE(with_channels, 8);
}

}  // namespace
}  // namespace xp_test::XP_TEST_FILE
