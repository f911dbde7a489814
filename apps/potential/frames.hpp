#pragma once

#include <string>
#include <vector>
#include <xp/potential.hpp>

#include "md/structures/atom_types.hpp"
#include "md/structures/frame.hpp"
#include "options.hpp"

namespace xp_apps {

namespace md = xp::detail::md;

/// A file, or one system of a folder, whose frames share the meaning of their type numbers.
struct Source {
  std::string path;
  md::TypeMapping mapping;
  /// Its frames end before this one of the whole input.
  std::size_t end;
  /// These are the species of an XYZ file's types, whose numbers would mean nothing to a person.
  std::vector<std::string> names = {};
};

/// The input, all of which is read at the start. Its frames' types are those of the potential.
class Frames {
 public:
  Frames(const Options& options, const xp::Potential& potential);

  std::size_t size() const { return frames_.size(); }
  const std::vector<Source>& sources() const { return sources_; }
  /// How the input was read, for a person.
  const std::string& kind() const { return kind_; }
  /// Returns the frames as they were read, and how many copies of each --repeat makes.
  const std::vector<md::Frame>& originals() const { return frames_; }
  std::size_t copies() const { return copies_; }
  /// Returns a frame with its copies, and with labels to match.
  md::Frame operator[](std::size_t frame) const;

 private:
  void read_file();
  void read_data_file(std::istream& text);
  void read_folders();
  md::FrameRequest request() const;
  void add(const std::string& path, std::vector<md::Frame> frames, md::TypeMapping mapping);
  void settle_parameters(md::Frame& frame) const;
  void check_repeat();

  const Options& options_;
  const xp::Potential& potential_;
  std::string kind_;
  std::vector<Source> sources_;
  std::vector<md::Frame> frames_;
  std::size_t copies_ = 1;
};

}  // namespace xp_apps
