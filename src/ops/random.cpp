#include <charconv>
#include <iomanip>
#include <istream>
#include <ostream>
#include <string>

#include "core/wide_int.hpp"
#include "ops/creation_call.hpp"

namespace xp {
namespace detail {
namespace {

constexpr const char* state_tag = "xp-philox4x32-10";
constexpr int state_version = 1;

using Kind = primitives::Random::Kind;

// The generator advances only once the numbers have been drawn.
Array draw(const CreationCall& call, const Shape& shape, Generator& generator, Kind kind,
           uint64_t low = 0, uint64_t width = 0) {
  if (is_capturing()) {
    fail<StateError>(call.name(),
                     "it cannot be captured, since every run would give the same numbers; draw "
                     "them outside, and pass them as an input");
  }
  Generator::State state = generator.state();
  if (state.calls == most_random_calls)
    fail<StateError>(call.name(),
                     "the generator has made its 2^48 calls; use another stream or seed");
  const RandomSource source{state.seed, state.calls, state.stream};
  Array y =
      call.make(primitives::Random{kind, shape, call.dtype(), source, low, width, call.order()});
  ++state.calls;
  generator.set_state(state);
  return y;
}

Array draw_reals(const Creation& creation, Generator& generator, Kind kind) {
  const CreationCall call(creation, float64);
  call.require_dtype(is_float(call.dtype()), "float32 or float64");
  return draw(call, creation.shape, generator, kind);
}

// It is read as text, so that neither the stream's flags nor a minus sign can change the number.
template <class T>
T read_field(std::istream& stream, const char* field) {
  std::string word;
  stream >> std::setw(32) >> word;
  T value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || end != word.data() + word.size()) {
    fail<ValueError>("xp::Generator", "the saved state has '", word, "' where its ", field,
                     " should be");
  }
  return value;
}

}  // namespace

Array make_rand(const Creation& creation, Generator& generator) {
  return draw_reals(creation, generator, Kind::uniform);
}

Array make_randn(const Creation& creation, Generator& generator) {
  return draw_reals(creation, generator, Kind::normal);
}

Array make_randint(const Creation& creation, Generator& generator, const Scalar& low,
                   const Scalar& high) {
  const CreationCall call(creation, int64);
  call.require_dtype(is_integer(call.dtype()), "an integer type");
  call.element("low", low);
  if (!is_whole(high))
    fail<ValueError>(call.name(), "high = ", high, " is not an integer of 64 bits");
  const WideInt range = exact_integer(high) - exact_integer(low);
  if (range <= 0) fail<ValueError>(call.name(), "low = ", low, " must be below high = ", high);
  call.element("high - 1", to_scalar(exact_integer(high) - 1));
  return draw(call, creation.shape, generator, Kind::integers,
              static_cast<uint64_t>(exact_integer(low)), static_cast<uint64_t>(range));
}

Array make_randperm(const Creation& creation, Generator& generator) {
  const CreationCall call(creation, int64);
  call.require_dtype(is_integer(call.dtype()), "an integer type");
  if (creation.shape[0] > 0) call.element("n - 1", creation.shape[0] - 1);
  return draw(call, creation.shape, generator, Kind::permutation);
}

}  // namespace detail

Generator::Generator(std::uint64_t seed, Int stream) {
  if (stream < 0 || stream > detail::highest<std::uint32_t>) {
    detail::fail<ValueError>("xp::Generator", "stream = ", std::int64_t{stream},
                             " is outside [0, 2^32)");
  }
  state_ = {seed, static_cast<std::uint32_t>(stream)};
}

void Generator::set_state(const State& state) {
  if (state.calls > detail::most_random_calls) {
    detail::fail<ValueError>("xp::Generator", "calls = ", state.calls,
                             " is past the limit of 2^48");
  }
  state_ = state;
}

std::ostream& operator<<(std::ostream& stream, const Generator& generator) {
  const Generator::State& state = generator.state();
  return stream << detail::join({detail::state_tag, " ", detail::state_version, " ", state.seed,
                                 " ", state.stream, " ", state.calls, " end"});
}

std::istream& operator>>(std::istream& stream, Generator& generator) {
  using namespace detail;
  std::string tag;
  stream >> std::setw(32) >> tag;
  if (tag != state_tag)
    fail<ValueError>("xp::Generator", "a saved state starts with '", state_tag, "', not '", tag,
                     "'");
  if (const int version = read_field<int>(stream, "version"); version != state_version) {
    fail<ValueError>("xp::Generator", "the saved state has format version ", version,
                     ", and this release reads version ", state_version);
  }
  const Generator::State state{read_field<uint64_t>(stream, "seed"),
                               read_field<uint32_t>(stream, "stream"),
                               read_field<uint64_t>(stream, "count of calls")};
  // Without it, a file cut inside the last number would repeat random numbers.
  if (!(stream >> std::setw(32) >> tag) || tag != "end")
    fail<ValueError>("xp::Generator", "the saved state is cut short: it lacks the closing 'end'");
  generator.set_state(state);
  return stream;
}

}  // namespace xp
