#pragma once

// A DeePMD model's weights and settings. load.cpp reads them; descriptor.cpp has the maths.

#include <optional>
#include <string>
#include <vector>
#include <xp/xp.hpp>

#include "document.hpp"

namespace deepmd {

using xp::Array;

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

  double rcut = 0;
  double rcut_smth = 0;
  double protection = 0;
  /// The slots of each group of neighbours: se_e2_a has a group for each type, and DPA-1 one.
  std::vector<int> sel;
  /// (types, slots, 4)
  Array davg;
  Array dstd;
  bool type_one_side = true;
  std::vector<Network> embeddings;
  int axis_neuron = 0;

  /// DPA-1 only: (types, tebd_dim).
  std::optional<Array> type_embedding;
  bool concat_output_tebd = false;
  std::vector<Attention> attention;

  /// One for each type, or one for all.
  std::vector<Network> fittings;
  std::vector<double> energy_bias;

  int types() const { return static_cast<int>(type_map.size()); }
  int slots() const { return static_cast<int>(davg.extent(1)); }
  /// An element's place in `type_map`; an unknown one throws.
  int type_named(const std::string& element) const;
};

/// Reads what `dp convert-backend` writes into the default memory space, or throws ModelError.
Model load_model(const std::string& path, xp::DType precision);

}  // namespace deepmd
