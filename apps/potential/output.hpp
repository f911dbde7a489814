#pragma once

#include <map>
#include <span>
#include <string>
#include <xp/array.hpp>

#include "frames.hpp"

namespace xp_apps {

/// One frame's energy, atom_energy, force and virial, and atom_virial if there is an output. They
/// are dense, and on the host.
using Results = std::map<std::string, xp::Array>;

inline std::span<const double> numbers_in(const Results& results, const char* name) {
  const xp::Array& values = results.at(name);
  return {static_cast<const double*>(values.data()), static_cast<std::size_t>(values.size())};
}

/// What --output names. It collects the frames' results, and writes them at the end.
class Output {
 public:
  Output() = default;
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  virtual ~Output() = default;

  /// Throws, before any work, if the format cannot hold the results of these frames.
  virtual void require_room_for(const Frames& frames, const xp::Potential& potential) = 0;
  virtual void add(const md::Frame& frame, const Results& results) = 0;
  virtual void write() const = 0;
};

}  // namespace xp_apps
