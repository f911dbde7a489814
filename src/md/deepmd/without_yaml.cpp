// This file stands in for the reader of DeePMD models in a build that has no yaml-cpp.

#include "md/deepmd/energy.hpp"

namespace xp::detail::md::deepmd {

Definition load_as_definition(const std::string& path, const PotentialFileOptions& /*options*/) {
  throw ValueError(path +
                   ": is not a saved potential, and this xp was built without yaml-cpp, which it "
                   "needs to read a DeePMD model");
}

}  // namespace xp::detail::md::deepmd
