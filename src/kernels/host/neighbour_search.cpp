// This file searches for neighbours on the host. The atoms of one bin share their candidates, so
// those are laid out once, in float32 and relative to the bin, and a vector loop sifts them for
// each atom. Only where a candidate lies within rounding of the cutoff does the exact test decide.

#include <algorithm>
#include <atomic>
#include <cmath>

#include "kernels/shared/binned_atoms.hpp"
#include "kernels/shared/tasks.hpp"
#include "simd/loops.hpp"

namespace xp::detail::kernels::host {
namespace {

using simd::PointBlock;

// Finding one atom's neighbours takes about as long as this many simple operations.
constexpr int64_t work_of_an_atom = 200;

// What the tasks of the first pass have counted between them.
struct Totals {
  std::atomic<int64_t> edges = 0;
  int64_t limit;

  bool is_over_limit() const { return edges.load(std::memory_order_relaxed) > limit; }
};

// One task's search, in either pass. `cursors` has each atom's count so far, or its next edge.
template <class T>
class BinSearch {
 public:
  BinSearch(const BinnedAtoms& binned, const EdgeWriter<T>& writer, int64_t* cursors,
            Totals* totals)
      : binned_(binned), writer_(writer), cursors_(cursors), totals_(totals) {}

  void search(Range places) {
    for (int64_t first = places.begin; first < places.end && !gives_up(); first = home_.end) {
      const int64_t* bin = binned_.bin_at(first);
      home_ = {first, first + 1};
      while (home_.end < places.end && std::equal(bin, bin + 3, binned_.bin_at(home_.end)))
        ++home_.end;
      largest_ = 0;
      binned_.for_each_run(bin, [&](const AtomRun& run) { add_candidates(run); });
      sift();
    }
  }

 private:
  struct Candidate {
    int32_t place;
    int32_t run;
  };

  bool gives_up() const { return totals_ != nullptr && totals_->is_over_limit(); }

  // Gives an atom's copy in an image as the bin's first atom sees it, in units of the cutoff.
  void locate(int64_t place, const double* image, float* to, int stride) {
    const Site& origin = binned_.sites[home_.begin];
    const Site& site = binned_.sites[place];
    const Separation between = binned_.separation(origin, site, image);
    const double* x = site.position;
    for (int axis = 0; axis < 3; ++axis) {
      const double d = x[axis] - origin.position[axis] + between.shift[axis];
      to[axis * stride] = static_cast<float>(d * per_cutoff_);
    }
    largest_ = std::max(largest_, std::abs(x[0]) + std::abs(x[1]) + std::abs(x[2]));
  }

  void add_candidates(const AtomRun& run) {
    for (int64_t place = run.begin; place < run.end && !gives_up();) {
      std::copy_n(run.image, 3, images_[runs_]);
      const int64_t end = std::min(run.end, place + PointBlock::capacity - points_.count);
      for (int k = points_.count; place < end; ++place, points_.count = ++k) {
        candidates_[k] = {static_cast<int32_t>(place), runs_};
        locate(place, run.image, points_.coordinates[0] + k, row_length);
      }
      if (++runs_ == most_runs || points_.count == PointBlock::capacity) sift();
    }
  }

  // Gives each atom of the bin its edges among the candidates so far, and forgets those.
  void sift() {
    std::fill_n(points_.coordinates[0] + points_.count, PointBlock::padding, INFINITY);
    int64_t edges = 0;
    for (int64_t place = home_.begin; place < home_.end; ++place) {
      constexpr double no_image[3] = {};
      float centre[3];
      locate(place, no_image, centre, 1);
      const int found = totals_ != nullptr ? count(place, centre) : write(place, centre);
      cursors_[binned_.atoms[place]] += found;
      edges += found;
    }
    if (totals_ != nullptr) totals_->edges.fetch_add(edges, std::memory_order_relaxed);
    points_.count = runs_ = 0;
  }

  // The margin covers float32's rounding over the few cutoffs that the bins span, and that of
  // differences between doubles as large as the positions.
  simd::NearPoints near_points(const float* centre, int32_t* found) const {
    const auto margin = static_cast<float>(1e-4 + 1e-13 * largest_ * per_cutoff_);
    return near_loop_(points_, centre, 1 - margin, 1 + margin, found);
  }

  // Lists the candidates that are an atom's neighbours in `found_`, and returns how many there
  // are. The atom itself may be among them.
  int select(int64_t place, const float* centre) {
    const simd::NearPoints points = near_points(centre, found_);
    return points.near == points.nearest ? points.near : keep_exactly(place, points.near);
  }

  // Both passes run this one copy of the exact test, so that they cannot round it differently.
  [[gnu::noinline]] int keep_exactly(int64_t place, int near) {
    const auto is_too_far = [&](int32_t k) {
      const auto [other, run] = candidates_[k];
      return !binned_.is_edge(place, other, images_[run]) &&
             !BinnedAtoms::is_itself(place, other, images_[run]);
    };
    return static_cast<int>(std::remove_if(found_, found_ + near, is_too_far) - found_);
  }

  // This counts the atom itself too, which the counts have started below zero for.
  int count(int64_t place, const float* centre) {
    const simd::NearPoints points = near_points(centre, nullptr);
    return points.near == points.nearest ? points.near : select(place, centre);
  }

  int write(int64_t place, const float* centre) {
    const int64_t first = cursors_[binned_.atoms[place]];
    int64_t edge = first;
    // The stores cannot alias local copies.
    const BinnedAtoms binned = binned_;
    const EdgeWriter<T> writer = writer_;
    for (int k = 0, found = select(place, centre); k < found; ++k) {
      const auto [other, run] = candidates_[found_[k]];
      if (!BinnedAtoms::is_itself(place, other, images_[run]))
        writer.write(edge++, binned, place, other, images_[run]);
    }
    return static_cast<int>(edge - first);
  }

  static constexpr int row_length = PointBlock::capacity + PointBlock::padding;
  static constexpr int most_runs = 128;

  const BinnedAtoms binned_;
  const EdgeWriter<T> writer_;
  int64_t* cursors_;
  // Only the first pass has totals.
  Totals* totals_;
  const double per_cutoff_ = 1 / binned_.grid.cutoff;
  const simd::NearLoop near_loop_ = simd::near_loop();

  Range home_{};
  double largest_ = 0;
  int runs_ = 0;
  double images_[most_runs][3];
  PointBlock points_{};
  Candidate candidates_[PointBlock::capacity];
  int32_t found_[row_length];
};

void search_in_tasks(const Executor& exec, const BinnedAtoms& binned, const FoundEdges& found,
                     int64_t* cursors, Totals* totals) {
  const int64_t threads = task_count(exec, binned.count * work_of_an_atom);
  const int64_t tasks = std::clamp<int64_t>(binned.count / 256, threads, 16 * threads);
  visit_float(found.edges.vectors.dtype(), [&]<class T>(T) {
    const EdgeWriter<T> writer(found.offsets, found.edges);
    const auto search_share = [&](int64_t task) {
      BinSearch<T>(binned, writer, cursors, totals).search(share_of(binned.count, tasks, task));
    };
    run_tasks(exec, "xp::neighbours::search", tasks, search_share, Schedule::on_demand);
  });
}

}  // namespace

void search_pass(const Executor& exec, const BinnedAtoms& binned, const EdgeTally& tally,
                 const FoundEdges& found) {
  const int64_t atoms = binned.count;
  if (tally.counts == nullptr) {
    const Array cursors = exec.allocate({atoms}, int64);
    std::copy_n(data_of<int64_t>(found.offsets), atoms, data_of<int64_t>(cursors));
    return search_in_tasks(exec, binned, found, data_of<int64_t>(cursors), nullptr);
  }
  int64_t* const words = tally.counts + atoms;
  if (words[atoms_from_lost] != 0) return;
  // Each atom will find itself once, and that is no edge.
  std::fill_n(tally.counts, atoms, -1);
  Totals totals{-atoms, tally.most_edges};
  search_in_tasks(exec, binned, found, tally.counts, &totals);
  words[edges_so_far] = totals.edges;
  int64_t reached = atoms;
  while (reached > 0 && tally.counts[reached - 1] == 0) --reached;
  words[atoms_reached] = reached;
}

}  // namespace xp::detail::kernels::host
