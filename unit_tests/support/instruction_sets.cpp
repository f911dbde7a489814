#include "support/instruction_sets.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdint>

namespace xp_test {
namespace {

struct OnlyTarget {
  explicit OnlyTarget(std::int64_t target) { hwy::SetSupportedTargetsForTest(target); }
  ~OnlyTarget() { hwy::SetSupportedTargetsForTest(0); }
};

}  // namespace

void for_each_instruction_set(const std::function<void()>& test) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    const OnlyTarget only(target);
    test();
  }
}

}  // namespace xp_test
