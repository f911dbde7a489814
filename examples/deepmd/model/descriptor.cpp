#include "descriptor.hpp"

#include <numeric>
#include <xp/sparse.hpp>

namespace deepmd {
namespace {

using xp::ellipsis;
using xp::newaxis;
using xp::slice;

Array apply_layer(const Layer& layer, const Array& x) {
  const std::int64_t inputs = layer.w.extent(0);
  const std::int64_t outputs = layer.w.extent(1);
  const bool residual = layer.resnet && (outputs == inputs || outputs == 2 * inputs);
  const xp::LinearOptions options{layer.activation, residual && !layer.idt};
  Array y = layer.b ? xp::linear(x, layer.w, *layer.b, options) : xp::linear(x, layer.w, options);
  if (!layer.idt) return y;
  return residual ? y * *layer.idt + xp::tile(x, {outputs / inputs}) : y * *layer.idt;
}

struct Environment {
  Array matrix;
  /// (atoms, slots, 1)
  Array w;
};

Environment environment(const Model& model, const Slots& slots) {
  const Array filled = slots.filled(ellipsis, newaxis);
  const Array r = xp::linalg::vector_norm(slots.vectors, {.axis = -1, .keepdims = true});
  const Array u = xp::clip((r - model.rcut_smth) / model.switch_width, {.min = 0});
  const Array w = (1 + u * xp::square(u) * (u * (15 - 6 * u) - 10)) * filled;
  const Array inverse = xp::reciprocal(xp::where(filled, r + model.protection, 1));
  const Array s = w * inverse;
  const Array matrix = xp::concat({s, s * inverse * slots.vectors}, {.axis = -1});

  // The statistics come after the mask, so padding is not 0. The graph form has no padding, and
  // takes the first slot's statistics for every neighbour.
  const int first = std::reduce(model.sel.begin(), model.sel.begin() + slots.group);
  const auto own = slice(first, first + (model.is_graph_form() ? 1 : filled.extent(1)));
  Array normalised =
      (matrix - model.davg(slots.centre_type, own)) / model.dstd(slots.centre_type, own);
  if (model.is_graph_form()) normalised = normalised * filled;
  return {xp::asarray(normalised, {.dtype = model.precision}),
          xp::asarray(w, {.dtype = model.precision})};
}

// DPA-1's attention. The rows of its graph are slots, and the entries are the pairs of one atom's
// neighbours. Padding pairs only with padding, and its w is 0.
class NeighbourPairs {
 public:
  NeighbourPairs(const Model& model, const Slots& slots, const Environment& around)
      : unit_{model.least_length()},
        counts_(xp::count_nonzero(slots.filled, {.axis = 1})),
        pairs_(xp::pairs_within_rows(groups(slots.filled.extent(1)))),
        filled_(xp::reshape(xp::asarray(slots.filled, {.dtype = model.precision}), {-1, 1})),
        w_(xp::reshape(around.w, {-1, 1})),
        directions_(
            xp::reshape(xp::normalize(around.matrix(ellipsis, slice(1, 4)), unit_), {-1, 3})),
        both_(xp::sddmm(pairs_, w_, w_)),
        padding_(
            xp::repeat(model.is_graph_form() ? xp::zeros_like(counts_) : model.slots() - counts_,
                       slots.filled.extent(1))) {}

  Array attend(const Attention& layer, const Array& g) const {
    const auto project = [&](const Layer& projection) {
      const Array y = apply_layer(projection, g);
      return layer.normalize ? xp::normalize(y, unit_) : y;
    };
    const Array scores = xp::sddmm(pairs_, project(layer.query), project(layer.key));
    // DeePMD-kit's smooth logit is (S + 20) w_j w_k - 20, so without the last term padding adds 1.
    const Array shares = layer.smooth
                             ? xp::sparse_softmax(pairs_, (layer.scale * scores + 20) * both_,
                                                  {.denominator = padding_})
                             : xp::sparse_softmax(pairs_, scores, {.scale = layer.scale});
    const Array& fade = layer.smooth ? w_ : filled_;
    const Array gate = layer.dotr ? fade * directions_ : fade;
    const Array mixed =
        xp::spmm(pairs_, shares * xp::sddmm(pairs_, gate, gate), project(layer.value));
    return xp::layer_norm(g + apply_layer(layer.output, mixed), layer.norm);
  }

 private:
  // Where each atom's neighbours start, and where its padding does.
  Array groups(std::int64_t slots) const {
    const Array starts = xp::arange(0, counts_.size() + 1, {.dtype = xp::int64}) * slots;
    const Array both = xp::stack({starts(slice(-1)), starts(slice(-1)) + counts_}, {.axis = 1});
    return xp::concat({xp::reshape(both, {-1}), starts(slice(-1, {}))});
  }

  xp::NormalizeOptions unit_;
  Array counts_;
  xp::SparsePlan pairs_;
  Array filled_;
  Array w_;
  Array directions_;
  Array both_;
  Array padding_;
};

Array embed_dpa1(const Model& model, const Slots& slots, const Environment& around) {
  const Array of_neighbours = xp::take(*model.type_embedding, xp::reshape(slots.types, {-1}), 0);
  std::vector<Array> inputs{xp::reshape(around.matrix(ellipsis, 0), {-1, 1}), of_neighbours};
  if (!model.type_one_side)
    inputs.push_back(
        xp::broadcast_to((*model.type_embedding)(slots.centre_type), of_neighbours.shape()));
  Array g = apply_network(model.embeddings[0], xp::concat(inputs, {.axis = -1}));
  if (!model.attention.empty()) {
    const NeighbourPairs pairs(model, slots, around);
    for (const Attention& layer : model.attention) g = pairs.attend(layer, g);
  }
  return xp::reshape(g, {slots.filled.extent(0), slots.filled.extent(1), -1});
}

}  // namespace

Array apply_network(const Network& network, Array x) {
  for (const Layer& layer : network) x = apply_layer(layer, x);
  return x;
}

Embedded embed(const Model& model, const Slots& slots) {
  const Environment around = environment(model, slots);
  if (model.type_embedding) return {around.matrix, embed_dpa1(model, slots, around)};
  const int pair =
      model.type_one_side ? slots.group : slots.group * model.types() + slots.centre_type;
  return {around.matrix, apply_network(model.embeddings[pair], around.matrix(ellipsis, slice(1)))};
}

Array atom_energies(const Model& model, int centre_type, const Array& total) {
  const Array t = total / model.slots();
  Array features =
      xp::reshape(xp::matmul(xp::matrix_transpose(t), t(ellipsis, slice(model.axis_neuron))),
                  {t.extent(0), -1});
  if (model.concat_output_tebd) {
    const Array own = (*model.type_embedding)(centre_type);
    features =
        xp::concat({features, xp::broadcast_to(own, {t.extent(0), own.size()})}, {.axis = -1});
  }
  const Array energies =
      apply_network(model.fittings[model.fittings.size() > 1 ? centre_type : 0], features);
  return xp::asarray(energies(ellipsis, 0), {.dtype = xp::float64}) *
             model.energy_scale[centre_type] +
         model.energy_bias[centre_type];
}

}  // namespace deepmd
