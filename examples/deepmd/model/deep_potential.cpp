#include "deep_potential.hpp"

#include <algorithm>
#include <limits>

namespace deepmd {
namespace {

constexpr int no_limit = std::numeric_limits<int>::max();
constexpr xp::IndexOptions with_padding{xp::Indices::skip_negative};

Array on_default_space(const Array& x) { return xp::asarray(Kokkos::DefaultExecutionSpace(), x); }

Array counting_to(std::int64_t count) { return xp::arange(0, count, {.dtype = xp::int64}); }

// The rows of `x` that a table of indices names, and 0 where it holds -1.
Array look_up(const Array& x, const Array& table) {
  xp::Shape shape = table.shape();
  if (x.ndim() > 1) shape.push_back(x.extent(1));
  return xp::reshape(xp::take(x, xp::reshape(table, {-1}), 0, with_padding), shape);
}

// On the host, about what the caches hold; on a GPU, enough to fill it.
std::int64_t atoms_per_chunk(const Model& model) {
  const std::int64_t slots = model.attention.empty() ? 18000 : 1000;
  return std::max<std::int64_t>(
      (model.davg.space() == xp::Space::host ? 1 : 32) * slots / model.slots(), 1);
}

}  // namespace

// Entry s is the sum of R^T G over the group's slots from s on, if all of those are empty.
const Array& DeepPotential::padding_sums(int centre_type, int group, int padding_type) {
  const std::tuple key(centre_type, group, padding_type);
  if (const auto known = padding_sums_.find(key); known != padding_sums_.end())
    return known->second;
  const int slots = model_.sel[group];
  const Embedded empty = embed(
      model_, {centre_type, group, xp::zeros({1, slots, 3}, {.dtype = xp::float64}),
               xp::zeros({1, slots}, {.dtype = xp::bool_}), xp::full({1, slots}, padding_type)});
  const Array terms =
      empty.matrix(0, xp::ellipsis, xp::newaxis) * empty.g(0, xp::slice(), xp::newaxis);
  return padding_sums_[key] = xp::flip(
             xp::cumulative_sum(xp::flip(terms, {0}), {.axis = 0, .include_initial = true}), {0});
}

class DeepPotential::Run {
 public:
  Run(DeepPotential& potential, const Atoms& atoms)
      : potential_(potential),
        model_(potential.model()),
        padding_type_(model_.backend == Backend::tf ? model_.types() : atoms.padding_type),
        offsets_(on_default_space(atoms.graph.offsets())),
        neighbours_(on_default_space(atoms.graph.neighbours())),
        vectors_(on_default_space(atoms.graph.vectors())),
        types_(on_default_space(atoms.types)),
        counts_(xp::diff(offsets_)),
        result_{xp::zeros({types_.size()}, {.dtype = xp::float64}), xp::zeros_like(vectors_)} {}

  // In order of their counts, so that the atoms of a chunk need about as many slots.
  Array atoms_of_type(int type, std::int64_t owned) const {
    const Array atoms = xp::nonzero(types_(xp::slice(owned)) == type)[0];
    return atoms(xp::argsort(counts_(atoms)));
  }

  void evaluate(int type, const Array& atoms) {
    // PyTorch keeps the nearest of all types first, and only then applies each group's limit.
    const Array counts = counts_(atoms)(xp::ellipsis, xp::newaxis);
    const Array places = counting_to(
        fitting_in(counts, model_.keeps_only_the_nearest() ? model_.slots() : no_limit));
    const Array nearest =
        xp::where(places < counts, offsets_(atoms)(xp::ellipsis, xp::newaxis) + places, -1);
    const Array types = xp::where(nearest >= 0, look_up(types_, look_up(neighbours_, nearest)), -1);

    xp::Tape tape;
    std::vector<std::pair<Array, Array>> leaves;
    Array total = xp::zeros({atoms.size(), 1, 1}, {.dtype = model_.precision});
    for (int group = 0; group < std::ssize(model_.sel); ++group) {
      if (model_.sel[group] == 0) continue;
      const Array edges =
          model_.type_embedding ? nearest : first_of(nearest, types == group, model_.sel[group]);
      if (!model_.is_graph_form())
        total = total + potential_.padding_sums(type, group, padding_type_)(edges.extent(1));
      if (edges.size() == 0) continue;
      const Array d = tape.leaf(xp::asarray(look_up(vectors_, edges), {.dtype = xp::float64}));
      const Embedded slots =
          embed(model_, {type, group, d, edges >= 0, xp::where(types >= 0, types, padding_type_)});
      total = total + xp::matmul(xp::matrix_transpose(slots.matrix), slots.g);
      leaves.emplace_back(edges, d);
    }
    const Array energies = atom_energies(model_, type, total);
    xp::add_at(result_.energies, atoms, energies.detach());
    if (!leaves.empty()) tape.backward(xp::sum(energies));
    for (const auto& [edges, d] : leaves)
      xp::add_at(result_.gradients, xp::reshape(edges, {-1}),
                 xp::asarray(xp::reshape(d.grad(), {-1, 3}), {.dtype = vectors_.dtype()}),
                 with_padding);
  }

  const Prediction& result() const { return result_; }

 private:
  std::int64_t fitting_in(const Array& counts, int limit) {
    const auto most = xp::max(counts).item<std::int64_t>();
    if (most > limit && model_.backend_is_unknown)
      throw ModelError(
          std::string("an atom has more neighbours than the model's sel, which DeePMD-kit's back "
                      "ends treat differently, and the model does not say which it comes from; ") +
          backend_advice);
    result_.overflowed = result_.overflowed || most > limit;
    return std::min<std::int64_t>(most, limit);
  }

  // Each row's first chosen edges, at most `limit`, and then -1.
  Array first_of(const Array& edges, const Array& chosen, int limit) {
    const Array counts = xp::count_nonzero(chosen, {.axis = 1, .keepdims = true});
    const Array filled = counting_to(fitting_in(counts, limit)) < counts;
    const Array kept = chosen & (xp::cumulative_sum(chosen, {.axis = 1}) <= limit);
    return xp::setitem_at(xp::full(filled.shape(), -1, {.dtype = xp::int64}), filled, edges(kept));
  }

  DeepPotential& potential_;
  const Model& model_;
  int padding_type_;
  Array offsets_;
  Array neighbours_;
  Array vectors_;
  Array types_;
  Array counts_;
  Prediction result_;
};

Prediction DeepPotential::operator()(const Atoms& atoms,
                                     const std::function<void(std::int64_t)>& progress) {
  Run run(*this, atoms);
  for (int type = 0; type < model_.types(); ++type) {
    const Array own = run.atoms_of_type(type, atoms.owned);
    const std::int64_t chunks =
        (own.size() + atoms_per_chunk(model_) - 1) / atoms_per_chunk(model_);
    for (std::int64_t chunk = 0; chunk < chunks; ++chunk) {
      const Array some =
          own(xp::slice(own.size() * chunk / chunks, own.size() * (chunk + 1) / chunks));
      run.evaluate(type, some);
      if (progress) progress(some.size());
    }
  }
  return run.result();
}

}  // namespace deepmd
