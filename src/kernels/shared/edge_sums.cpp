// This file computes edge vectors, forces and the virial. The work is divided by edge or by atom,
// so that each result has one writer and no atomics are needed. The virial is summed in parts of a
// fixed length, and those again in parts, until one is left.

#include "kernels/shared/triples.hpp"

#include "kernels/shared/edge_sums.hpp"

namespace xp::detail::kernels {
namespace {

template <class T, class S>
struct SubtractEnds {
  Triples<T> vectors;
  Triples<const T> x;
  const int32_t* centres;
  const int32_t* neighbours;
  const S* shifts;

  KOKKOS_FUNCTION void operator()(int64_t edge) const {
    for (int axis = 0; axis < 3; ++axis) {
      T d = x(neighbours[edge], axis) - x(centres[edge], axis);
      if (shifts != nullptr) d += static_cast<T>(shifts[3 * edge + axis]);
      vectors(edge, axis) = d;
    }
  }
};

// A host thread takes all three components, and a GPU thread one.
template <class F, class G, int Components>
struct AddRowSums {
  Triples<F> forces;
  Triples<const G> gradients;
  Triples<const F> reactions;
  const int64_t* offsets;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(int64_t thread) const {
    const int64_t atom = thread / (3 / Components);
    const auto first_axis = static_cast<int>(thread % (3 / Components));
    F sums[Components] = {};
    for (int64_t edge = offsets[atom], end = offsets[atom + 1]; edge < end; ++edge) {
      for (int k = 0; k < Components; ++k)
        sums[k] += static_cast<F>(gradients(edge, first_axis + k));
    }
    for (int k = 0; k < Components; ++k)
      forces(atom, first_axis + k) += sums[k] - reactions(atom, first_axis + k);
  }
};

template <class G, class T>
struct VirialTerms {
  Triples<G> terms;
  Triples<const G> gradients;
  const T* vectors;
  int axis;

  KOKKOS_FUNCTION void operator()(int64_t edge) const {
    const double g = gradients(edge, axis);
    for (int k = 0; k < 3; ++k) terms(edge, k) = static_cast<G>(-g * vectors[3 * edge + k]);
  }
};

// Divides `total` items into `count` parts of at most `length`. A part takes consecutive items on
// the host, and every count-th item on a GPU, so that neighbouring threads read neighbours.
struct Parts {
  Parts(const Executor& exec, int64_t items, int64_t items_per_part)
      : total(items),
        length(items_per_part),
        count(std::max<int64_t>(ceil_div(items, items_per_part), 1)),
        interleaved(exec.uses_device_kernels()) {}

  KOKKOS_FUNCTION int64_t begin(int64_t part) const { return interleaved ? part : part * length; }
  KOKKOS_FUNCTION int64_t step() const { return interleaved ? count : 1; }
  KOKKOS_FUNCTION int64_t end(int64_t part) const {
    return interleaved ? total : Kokkos::min((part + 1) * length, total);
  }

  int64_t total;
  int64_t length;
  int64_t count;
  bool interleaved;
};

template <class G, class T>
struct SumVirialParts {
  Parts parts;
  Triples<const G> gradients;
  const T* vectors;
  double* sums;

  KOKKOS_FUNCTION void operator()(int64_t part) const {
    double sum[9] = {};
    for (int64_t edge = parts.begin(part); edge < parts.end(part); edge += parts.step()) {
      for (int a = 0; a < 3; ++a) {
        const double g = gradients(edge, a);
        for (int b = 0; b < 3; ++b) sum[3 * a + b] -= g * vectors[3 * edge + b];
      }
    }
    for (int k = 0; k < 9; ++k) sums[9 * part + k] = sum[k];
  }
};

// Adds partial virials into fewer, with a thread for each of the nine components of each part.
struct SumSums {
  Parts parts;
  const double* items;
  double* sums;

  KOKKOS_FUNCTION void operator()(int64_t thread) const {
    const int64_t part = thread / 9;
    double sum = 0;
    for (int64_t item = parts.begin(part); item < parts.end(part); item += parts.step())
      sum += items[9 * item + thread % 9];
    sums[thread] = sum;
  }
};

template <class Visitor>
void visit_floats(DType first, DType second, const Visitor& visitor) {
  visit_float(first, [&](auto a) { visit_float(second, [&](auto b) { visitor(a, b); }); });
}

}  // namespace

void subtract_ends(const Executor& exec, const Array& vectors, const Array& x, const Array& centres,
                   const Array& neighbours, const Array* shifts) {
  visit_floats(x.dtype(), shifts != nullptr ? shifts->dtype() : x.dtype(),
               [&]<class T, class S>(T, S) {
                 launch(exec, "xp::edge_vectors", centres.size(),
                        SubtractEnds<T, S>{Triples<T>(vectors), Triples<const T>(x),
                                           data_of<int32_t>(centres), data_of<int32_t>(neighbours),
                                           shifts != nullptr ? data_of<S>(*shifts) : nullptr},
                        default_grain / 3);
               });
}

void add_row_sums(const Executor& exec, const Array& forces, const Array& offsets,
                  const Array& gradients, const Array& reactions) {
  const int64_t atoms = forces.shape()[0];
  const char* label = "xp::add_forces";
  visit_floats(forces.dtype(), gradients.dtype(), [&]<class F, class G>(F, G) {
    if constexpr (sizeof(G) <= sizeof(F)) {
      const Triples<F> to(forces);
      const Triples<const G> from(gradients);
      const Triples<const F> less(reactions);
      const auto* starts = data_of<int64_t>(offsets);
      if constexpr (has_device_kernels) {
        if (exec.uses_device_kernels())
          return launch_on_device(exec, label, 3 * atoms,
                                  AddRowSums<F, G, 1>{to, from, less, starts});
      }
      run_uneven(exec, label, atoms, gradients.size(), AddRowSums<F, G, 3>{to, from, less, starts});
    }
  });
}

void virial_terms(const Executor& exec, const Array& terms, const Array& gradients, int axis,
                  const Array& vectors) {
  visit_floats(gradients.dtype(), vectors.dtype(), [&]<class G, class T>(G, T) {
    launch(exec, "xp::virial::terms", terms.shape()[0],
           VirialTerms<G, T>{Triples<G>(terms), Triples<const G>(gradients), data_of<T>(vectors),
                             axis},
           default_grain / 3);
  });
}

Array sum_virial(const Executor& exec, const Array& gradients, const Array& vectors) {
  Parts parts(exec, vectors.shape()[0], exec.uses_device_kernels() ? 16 : 512);
  Array sums = exec.allocate({parts.count, 3, 3}, float64);
  visit_floats(gradients.dtype(), vectors.dtype(), [&]<class G, class T>(G, T) {
    launch(exec, "xp::virial::parts", parts.count,
           SumVirialParts<G, T>{parts, Triples<const G>(gradients), data_of<T>(vectors),
                                data_of<double>(sums)},
           4);
  });
  while (parts.count > 1) {
    parts = Parts(exec, parts.count, 64);
    const Array items = std::exchange(sums, exec.allocate({parts.count, 3, 3}, float64));
    launch(exec, "xp::virial::sum", 9 * parts.count,
           SumSums{parts, data_of<double>(items), data_of<double>(sums)}, default_grain / 64);
  }
  return first_slice(sums);
}

}  // namespace xp::detail::kernels
