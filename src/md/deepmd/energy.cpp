// This file writes a DeePMD model's energy as a function of edges, so that it can be captured. It
// decides which edge fills which slot, sums R^T G over each atom's slots, and applies the fitting.

#include "md/deepmd/energy.hpp"

#include <algorithm>

#include "md/deepmd/descriptor.hpp"

namespace xp::detail::md::deepmd {
namespace {

// A chunk of attention needs enough atoms for two threads to share the fitting, and a larger one
// only leaves the caches. Without attention everything on the edges streams, and a chunk only
// bounds the memory of the atoms' sums.
constexpr int64_t edges_per_attention_chunk = 3000;
constexpr int64_t edges_per_streamed_chunk = 200'000;

Array running_count(const Array& x) { return xp::cumulative_sum(x, {.dtype = int32}); }
Array positions_of(const Array& mask) { return xp::nonzero(mask)[0]; }

// Some of the atoms, or of the edges. Without members, it is all of them.
struct Subset {
  std::optional<Array> members = std::nullopt;

  Array rows_of(const Array& x) const { return members ? xp::take(x, *members, 0) : x; }
};

class EnergyFunction {
 public:
  EnergyFunction(const Model& model, const std::vector<Array>& inputs)
      : model_(model),
        types_(inputs[types_input]),
        centres_(inputs[centres_input]),
        vectors_(inputs[vectors_input]),
        atoms_(types_.symbolic_extent(0)),
        centre_types_(xp::take(types_, centres_, 0)),
        neighbour_types_(xp::take(types_, inputs[neighbours_input], 0)),
        padding_type_(model.pads_with_first_type() ? inputs.back()
                                                   : xp::full({}, model.types(), {.dtype = int32})),
        overflows_(xp::zeros({atoms_}, {.dtype = bool_})) {
    auto next = inputs.begin() + vectors_input + 1;
    if (model.frame_parameters.count() > 0) frame_parameters_ = *next++;
    if (model.atom_parameters.count() > 0) atom_parameters_ = *next;
    fill_groups();
  }

  // The second result lists the atoms that have more neighbours than slots.
  std::vector<Array> results() {
    const Array fitted = xp::astype(outputs_of_fittings(), float64);
    const auto by_type = [&](const std::vector<double>& numbers) {
      return xp::take(xp::asarray(numbers, {.dtype = float64}), types_, 0);
    };
    return {fitted * by_type(model_.energy_scale) + by_type(model_.energy_bias),
            positions_of(overflows_)};
  }

 private:
  // The edges that go to one group of slots.
  struct Group {
    Array chosen;
    // These number each atom's chosen edges from 0.
    Array ranks;
    // For each atom, these are how many it has, and how many the atoms before it have.
    Array counts;
    Array starts;
  };

  Group ranked(const Array& chosen) const {
    const Array ones = xp::astype(chosen, int32);
    const Array counts = xp::segment_sum(ones, centres_, atoms_);
    const Array starts = running_count(counts) - counts;
    return {chosen, running_count(ones) - 1 - xp::take(starts, centres_, 0), counts, starts};
  }

  // The edges are in the canonical order, so the first of each atom are its nearest.
  Group limited(Group group, int limit) {
    overflows_ = overflows_ | (group.counts > limit);
    group.chosen = group.chosen & (group.ranks < limit);
    group.counts = xp::minimum(group.counts, limit);
    return group;
  }

  // PyTorch keeps the nearest of all types first, and only then applies each group's limit.
  void fill_groups() {
    Group all = ranked(xp::ones({centres_.symbolic_extent(0)}, {.dtype = bool_}));
    if (model_.keeps_only_the_nearest()) all = limited(all, model_.slots());
    if (model_.type_embedding) return groups_.push_back(all);
    for (int type = 0; type < model_.types(); ++type) {
      const int limit = model_.sel[type];
      const Array chosen = all.chosen & (neighbour_types_ == type);
      groups_.push_back(limit > 0 ? limited(ranked(chosen), limit) : Group());
    }
  }

  // Returns the terms of R^T G for some of a group's edges, and their centres.
  std::pair<Array, Array> terms_of(int group, const Network& network, const Array& chosen) const {
    const Subset edges{model_.is_graph_form() ? std::nullopt : std::optional(positions_of(chosen))};
    const Embedded slots =
        embed(model_, group, network,
              {edges.rows_of(vectors_), edges.rows_of(centre_types_),
               edges.rows_of(neighbour_types_), edges.rows_of(groups_[group].ranks)});
    return {outer_products(slots), edges.rows_of(centres_)};
  }

  // Sums over the filled slots. With a `centre_type`, the result has rows for those atoms alone.
  Array sums_over_edges(const Subset& atoms, std::optional<int> centre_type) const {
    const Size count = atoms.members ? atoms.members->symbolic_extent(0) : atoms_;
    std::optional<Array> total;
    for (int group = 0; group < std::ssize(groups_); ++group) {
      if (model_.sel[group] == 0) continue;
      const Array& chosen = groups_[group].chosen;
      auto [terms, rows] =
          terms_of(group, model_.embedding(group, centre_type.value_or(0)),
                   centre_type ? chosen & (centre_types_ == *centre_type) : chosen);
      if (centre_type) rows = xp::take(running_count(types_ == *centre_type) - 1, rows, 0);
      const Array own = xp::segment_sum(terms, rows, count);
      total = total ? *total + own : own;
    }
    return total ? *total : xp::zeros({count, 4, model_.width()}, {.dtype = model_.precision});
  }

  // Attention needs each atom's slots side by side. It takes as many for each as the fullest has,
  // and the group then counts all of those as dealt with.
  Array sums_with_attention() {
    Group& group = groups_.front();
    const Array fullest = xp::max(xp::concat({group.counts, xp::ones({1}, {.dtype = int32})}));
    const Array places = xp::astype(
        positions_of(xp::arange(0, centres_.symbolic_extent(0) + 1, {.dtype = int32}) < fullest),
        int32);
    const Size width = places.symbolic_extent(0);
    const auto flat = [&](const Array& x) {
      return xp::reshape(xp::broadcast_to(x, {atoms_, width}), {atoms_ * width});
    };
    const Array filled = places < group.counts(ellipsis, newaxis);
    const Array edges = flat(xp::where(filled, group.starts(ellipsis, newaxis) + places, -1));
    const auto of_edges = [&](const Array& x) {
      return xp::take(x, edges, 0, {Indices::skip_negative});
    };
    const Embedded slots = embed(model_, 0, model_.embedding(0, 0),
                                 {of_edges(vectors_), flat(types_(ellipsis, newaxis)),
                                  xp::where(edges >= 0, of_edges(neighbour_types_), padding_type_),
                                  flat(places), edges >= 0});
    group.counts = xp::broadcast_to(fullest, {atoms_});
    return xp::matmul(xp::matrix_transpose(xp::reshape(slots.matrix, {atoms_, width, 4})),
                      xp::reshape(attend(model_, slots, filled), {atoms_, width, model_.width()}));
  }

  // An empty slot's term depends only on its statistics and the centre's type. So a group's slots
  // are of one kind, or each of its own, and an atom needs only how many of each kind are empty.
  Array sums_over_empty_slots(int group, const Subset& atoms,
                              std::optional<int> centre_type) const {
    const int kinds = model_.differs_by_slot[group] ? model_.sel[group] : 1;
    const int each = model_.sel[group] / kinds;
    const int rows = (centre_type ? 1 : model_.types()) * kinds;
    const Array numbers = xp::arange(0, rows, {.dtype = int32});
    const Embedded empty = embed(model_, group, model_.embedding(group, centre_type.value_or(0)),
                                 {xp::zeros({rows, 3}, {.dtype = float64}),
                                  xp::floor_divide(numbers, kinds) + centre_type.value_or(0),
                                  xp::broadcast_to(padding_type_, {rows}), numbers % kinds,
                                  xp::zeros({rows}, {.dtype = bool_})});
    const auto by_atom = [&](const Array& x) {
      const Array by_type = xp::reshape(x, {rows / kinds, kinds, x.extent(1)});
      return centre_type ? by_type : xp::take(by_type, types_, 0);
    };

    const Array used = atoms.rows_of(groups_[group].counts)(ellipsis, newaxis, newaxis);
    const Array ends = each * xp::arange(1, kinds + 1, {.dtype = int32});
    const Array unused =
        xp::astype(xp::clip(ends - used, {.min = 0, .max = each}), model_.precision);
    return xp::matmul(unused * xp::matrix_transpose(by_atom(empty.matrix)),
                      by_atom(attend_to_nothing(model_, empty.g)));
  }

  Array sums_over_slots(const Subset& atoms, std::optional<int> centre_type) {
    Array total =
        model_.attention.empty() ? sums_over_edges(atoms, centre_type) : sums_with_attention();
    for (int group = 0; group < std::ssize(groups_) && model_.empty_slots_count; ++group) {
      if (model_.sel[group] > 0) total = total + sums_over_empty_slots(group, atoms, centre_type);
    }
    return total;
  }

  Array fitted(const Network& fitting, const Subset& atoms, const Array& total) const {
    const Size count = total.symbolic_extent(0);
    const Array t = total * (1.0 / model_.slots());
    const Array invariants =
        xp::matmul(xp::matrix_transpose(t), t(ellipsis, slice(model_.axis_neuron)));
    std::vector<Array> features{
        xp::reshape(invariants, {count, model_.width() * model_.axis_neuron})};
    if (model_.concat_output_tebd)
      features.push_back(xp::take(*model_.type_embedding, atoms.rows_of(types_), 0));
    const auto add_parameters = [&](const Parameters& known, const Array& given) {
      const Array scaled = xp::astype((given - known.mean) * known.scale, model_.precision);
      features.push_back(xp::broadcast_to(scaled, {count, known.count()}));
    };
    if (frame_parameters_) add_parameters(model_.frame_parameters, *frame_parameters_);
    if (atom_parameters_) add_parameters(model_.atom_parameters, atoms.rows_of(*atom_parameters_));
    return apply_network(fitting, xp::concat(features, {.axis = 1}))(ellipsis, 0);
  }

  Array outputs_of_fittings() {
    const bool embeds_by_centre = !model_.type_embedding && !model_.type_one_side;
    std::optional<Array> total;
    if (!embeds_by_centre) total = sums_over_slots({}, std::nullopt);
    if (total && model_.fittings.size() == 1) return fitted(model_.fittings[0], {}, *total);

    Array outputs = xp::zeros({atoms_}, {.dtype = model_.precision});
    for (int type = 0; type < model_.types(); ++type) {
      const Subset atoms{positions_of(types_ == type)};
      const Array own = fitted(model_.fittings[model_.fittings.size() > 1 ? type : 0], atoms,
                               total ? atoms.rows_of(*total) : sums_over_slots(atoms, type));
      outputs = outputs + xp::segment_sum(own, *atoms.members, atoms_);
    }
    return outputs;
  }

  const Model& model_;
  Array types_;
  Array centres_;
  Array vectors_;
  Size atoms_;
  Array centre_types_;
  Array neighbour_types_;
  Array padding_type_;
  std::optional<Array> frame_parameters_;
  std::optional<Array> atom_parameters_;
  Array overflows_;
  std::vector<Group> groups_;
};

}  // namespace

Definition load_as_definition(const std::string& path, const PotentialFileOptions& options) {
  constexpr const char* call = "xp::Potential::load";
  const DType precision = options.dtype.value_or(float64);
  if (!is_float(precision))
    throw TypeError(std::string(call) + ": the dtype must be float32 or float64");
  // The weights become a program's constants, which are kept on the host.
  const Scope on_host{Kokkos::DefaultHostExecutionSpace()};
  const Model model = load_model(path, precision, backend_named(options.backend));
  Definition definition{
      .cutoff = model.rcut,
      // DeePMD-kit also keeps a neighbour that lies exactly at the cutoff.
      .search_radius = std::nextafter(model.rcut, 2 * model.rcut),
      .elements = model.type_map,
      .dtype = precision,
      .canonical = !model.is_graph_form(),
      .frame_parameters = model.frame_parameters.count(),
      .default_frame_parameters = model.default_frame_parameters,
      .atom_parameters = model.atom_parameters.count(),
      .takes_first_type = model.pads_with_first_type(),
      .kind =
          model.stripped_embedding ? "se_atten_v2" : (model.type_embedding ? "DPA-1" : "se_e2_a"),
      .remark = std::string("as DeePMD-kit's back end ") + name_of(model.backend) + " computes it",
      .doubt =
          model.backend_is_unknown
              ? std::string("an atom has more neighbours than the model's sel, which DeePMD-kit's "
                            "back ends treat differently, and the model does not say which it "
                            "comes from; ") +
                    backend_advice
              : "an atom has more neighbours than the model's sel, so its farthest are left "
                "out, as in DeePMD-kit, and the energy is not smooth",
      .refuses = model.backend_is_unknown,
      .edges_per_chunk =
          model.attention.empty() ? edges_per_streamed_chunk : edges_per_attention_chunk};
  definition.capture(
      call,
      [&](const std::vector<Array>& inputs) {
        return Returned{EnergyFunction(model, inputs).results()};
      },
      float64);
  return definition;
}

}  // namespace xp::detail::md::deepmd
