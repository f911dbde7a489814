#include "support/programs.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "support/files.hpp"

namespace xp_test {

xp::Program reloaded(const xp::Program& program) {
  const ScratchFolder folder;
  program.save(folder.file("program.xp"));
  return xp::Program::load(folder.file("program.xp"));
}

int occurrences(const std::string& text, const char* part) {
  int count = 0;
  for (std::size_t at = 0; (at = text.find(part, at)) != text.npos; ++at) ++count;
  return count;
}

std::string listing_of(const xp::Program& program) {
  return (std::ostringstream() << program).str();
}

testing::AssertionResult agree(const Arrays& found, const Arrays& expected, double ulps) {
  if (found.size() != expected.size())
    return testing::AssertionFailure() << found.size() << " results, not " << expected.size();
  for (std::size_t k = 0; k < found.size(); ++k) {
    const Tensor a = download(found[k]);
    const Tensor b = download(expected[k]);
    if (!xp::detail::is_float(b.dtype()) || a.dtype() != b.dtype() || a.shape() != b.shape()) {
      if (auto same = same_tensor(a, b); !same) return same << " in result " << k;
      continue;
    }
    std::vector<double> wanted(static_cast<std::size_t>(b.size()));
    double largest = 1;
    for (int64_t i = 0; i < b.size(); ++i) {
      wanted[i] = static_cast<double>(b.real(i));
      if (std::isfinite(wanted[i])) largest = std::max(largest, std::abs(wanted[i]));
    }
    const double allowed = ulps * largest * (b.dtype() == xp::float32 ? 0x1p-23 : 0x1p-52);
    for (int64_t i = 0; i < b.size(); ++i) {
      const auto value = static_cast<double>(a.real(i));
      if (value == wanted[i] || std::abs(value - wanted[i]) <= allowed ||
          (std::isnan(value) && std::isnan(wanted[i])))
        continue;
      return testing::AssertionFailure() << "element " << i << " of result " << k << ", of shape "
                                         << b.shape() << ", is " << value << ", not " << wanted[i];
    }
  }
  return testing::AssertionSuccess();
}

xp::Program expect_same_captured(const ArraysFunction& function,
                                 const std::vector<xp::Input>& types,
                                 const std::vector<Arrays>& inputs, double ulps) {
  xp::Program program = xp::capture(function, types);
  const xp::Program again = reloaded(program);
  EXPECT_EQ(listing_of(again), listing_of(program));
  for (const Arrays& arrays : inputs) {
    SCOPED_TRACE(describe("inputs of shapes", arrays.front().shape(), "to", arrays.back().shape()));
    const Arrays expected = function(arrays);
    EXPECT_TRUE(agree(program(arrays), expected, ulps)) << program;
    EXPECT_TRUE(agree(again(arrays), expected, ulps));
  }
  return program;
}

}  // namespace xp_test
