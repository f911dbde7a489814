#pragma once

#include <string>
#include <vector>

#include "output.hpp"
#include "output_file.hpp"

namespace xp_apps {

/// An extended XYZ file, with the results under the keys that ASE reads, and any labels of the
/// input under the same keys with REF_ before them.
class ResultXyz : public Output {
 public:
  /// Throws unless the file can be written.
  explicit ResultXyz(const std::string& path) : file_(path) {}

  void require_room_for(const Frames& frames, const xp::Potential& potential) override;
  void add(const md::Frame& frame, const Results& results) override;
  void write() const override { file_.write(text_); }

 private:
  OutputFile file_;
  std::vector<std::string> species_;
  std::string text_;
};

}  // namespace xp_apps
