#pragma once

// A DeePMD model's weights and settings. load.cpp reads them; descriptor.cpp has the maths.

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include <xp/xp.hpp>

#include "document.hpp"

namespace deepmd {

using xp::Array;

/// DeePMD-kit's back ends read one file format, but do not compute one function from it.
enum class Backend : std::uint8_t {
  /// PyTorch, and with it JAX, Paddle and the NumPy back end.
  pt,
  /// The exportable PyTorch back end, whose DPA-1 has no empty slots and no limit of `sel`.
  pt_expt,
  /// TensorFlow 1, which differs from its own YAML in several small ways; see docs/deepmd.md.
  tf
};

const char* name_of(Backend backend);
/// Unset for an empty name. An unknown one throws.
std::optional<Backend> backend_named(const std::string& name);

/// activation(x w + b) * idt, plus x or [x, x] if it has a residual.
struct Layer {
  Array w;
  std::optional<Array> b;
  std::optional<Array> idt;
  xp::Activation activation = xp::Activation::none;
  bool resnet = false;
};
using Network = std::vector<Layer>;

struct Attention {
  Layer query;
  Layer key;
  Layer value;
  Layer output;
  xp::LayerNormOptions norm;
  double scale = 1;
  bool normalize = true;
  bool smooth = true;
  bool dotr = true;
};

struct Model {
  std::vector<std::string> type_map;
  /// Of the networks. Geometry, statistics and sums over atoms are always float64.
  xp::DType precision = xp::float64;

  Backend backend = Backend::pt;
  /// Set if the file did not name its back end, and only an overflow of `sel` could tell them
  /// apart.
  bool backend_is_unknown = false;

  double rcut = 0;
  double rcut_smth = 0;
  /// rcut - rcut_smth, in the precision that the back end takes it in.
  double switch_width = 0;
  double protection = 0;
  /// The slots of each group of neighbours: se_e2_a has a group for each type, and DPA-1 one.
  std::vector<int> sel;
  /// (types, slots, 4)
  Array davg;
  Array dstd;
  bool type_one_side = true;
  std::vector<Network> embeddings;
  int axis_neuron = 0;

  /// DPA-1 only: (types + 1, tebd_dim). The last row is 0, for TensorFlow's empty slots.
  std::optional<Array> type_embedding;
  bool concat_output_tebd = false;
  std::vector<Attention> attention;

  /// One for each type, or one for all.
  std::vector<Network> fittings;
  /// By type: an atom's energy is its fitting's output times the scale, plus the bias.
  std::vector<double> energy_scale;
  std::vector<double> energy_bias;

  int types() const { return static_cast<int>(type_map.size()); }
  int slots() const { return static_cast<int>(davg.extent(1)); }
  /// Whether each atom has exactly its neighbours, and not `sel` slots.
  bool is_graph_form() const { return backend == Backend::pt_expt && type_embedding; }
  /// Whether only the nearest neighbours of all types count, as many as there are slots.
  bool keeps_only_the_nearest() const {
    return type_embedding ? backend != Backend::pt_expt : backend != Backend::tf;
  }
  /// The least length that attention divides a vector by.
  double least_length() const { return backend == Backend::tf ? 1e-6 : 1e-12; }
  /// A search for pairs closer than this also finds those at exactly the cutoff, as DeePMD-kit
  /// does.
  double search_radius() const { return std::nextafter(rcut, 2 * rcut); }
  /// An element's place in `type_map`. A name that is not there exactly once throws.
  int type_named(const std::string& element) const;
};

/// Reads what `dp convert-backend` writes into the default memory space, or throws ModelError.
/// A `backend` overrules the one that wrote the file.
Model load_model(const std::string& path, xp::DType precision, std::optional<Backend> backend = {});

/// How the user chooses, for messages.
inline constexpr const char* backend_advice =
    "name the back end that trained it with --backend pt, pt_expt or tf (in LAMMPS, the pair "
    "style's keyword 'backend')";

}  // namespace deepmd
