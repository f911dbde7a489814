// 6. Fit a potential to DFT energies and forces. The forces are a gradient, so the gradient of the
// loss is a second derivative. The model is in small_potential.hpp.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iomanip>
#include <span>
#include <vector>

#include "check.hpp"
#include "md/structures/neighbours.hpp"
#include "md/structures/system_folder.hpp"
#include "small_potential.hpp"

namespace {

namespace md = xp::detail::md;
using small_potential::Frame;
using xp::Array;

struct Data {
  std::int64_t type_count;
  std::vector<Frame> training;
  std::vector<Frame> held_out;
};

xp::NeighbourGraph graph_of(const md::Frame& frame) {
  try {
    return md::find_neighbours(frame.system, small_potential::cutoff);
  } catch (const std::exception& error) {
    throw std::runtime_error(frame.place + ": " + error.what());
  }
}

// The last fifth of the frames is held out.
Data read_data(const std::string& path) {
  const md::NamedFrames folder =
      md::read_system_folder(path, {.labels = md::FrameRequest::LabelUse::required});
  if (folder.frames.size() < 2)
    throw std::runtime_error(path + ": has one frame, but it takes two to hold one out");
  const std::span training(folder.frames.data(), folder.frames.size() * 4 / 5);
  // The types that occur are numbered from 0, since a folder may leave most of its type map unused.
  const xp::UniqueInverse types = xp::unique_inverse(xp::asarray(folder.frames[0].system.types));

  // A total energy has more digits than a float, so the model learns its distance from the mean.
  double mean = 0;
  for (const auto& frame : training)
    mean += *frame.labels.energy / static_cast<double>(training.size());
  Data data{types.values.size(), {}, {}};
  for (const md::Frame& frame : folder.frames) {
    (data.training.size() < training.size() ? data.training : data.held_out)
        .emplace_back(graph_of(frame), types.inverse_indices, data.type_count,
                      *frame.labels.energy - mean,
                      xp::astype(md::as_array(frame.labels.forces), xp::float32));
  }
  return data;
}

void report(int step, const std::vector<Array>& weights, const std::vector<Frame>& frames) {
  double energy = 0;
  double force = 0;
  const auto count = static_cast<double>(frames.size());
  for (const Frame& frame : frames) {
    xp::Tape tape;
    const small_potential::Errors errors = small_potential::errors_of(tape, weights, frame, false);
    energy += xp::square(errors.energy / frame.forces.extent(0)).item<double>() / count;
    force += xp::mean(xp::square(errors.forces)).item<double>() / count;
  }
  if (!std::isfinite(energy + force)) throw std::runtime_error("the fit has diverged");
  std::cout << "step " << step << ": held-out RMSE " << std::setprecision(3) << std::sqrt(force)
            << " eV/A in force, " << 1000 * std::sqrt(energy) << " meV/atom in energy" << '\n'
            << std::flush;
}

}  // namespace

void force_training_tutorial(const std::string& folder, int steps) {
  const auto start = std::chrono::steady_clock::now();
  const Data data = read_data(folder);
  std::cout << data.training.size() << " frames to train on, and " << data.held_out.size()
            << " held out\n";

  xp::Generator generator(1);
  const std::vector<Array> weights = small_potential::initial_weights(generator, data.type_count);
  small_potential::Adam adam;
  for (int step = 0; step < steps; ++step) {
    if (step % 500 == 0) report(step, weights, data.held_out);
    const Frame& frame = data.training[static_cast<std::size_t>(step) % data.training.size()];
    adam.step(weights, small_potential::loss_gradients(weights, frame),
              0.01 * (steps - step) / steps);
  }
  report(steps, weights, data.held_out);
  std::cout << "seconds: "
            << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()
            << '\n';
}
