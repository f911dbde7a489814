#include "md/deepmd/descriptor.hpp"

namespace xp::detail::md::deepmd {
namespace {

// Returns each slot's row of davg, or of the reciprocal of dstd.
Array statistic(const Model& model, const Array& table, int group, const Slots& slots) {
  const int first = model.first_slot(group);
  if (!model.differs_by_slot[group]) return xp::take(table(slice(), first), slots.centre_types, 0);
  return xp::take(xp::reshape(table, {-1, 4}),
                  slots.centre_types * model.slots() + first + slots.ranks, 0);
}

Embedded environment(const Model& model, int group, const Slots& slots) {
  const auto or_if_empty = [&](const Array& x, double instead) {
    return slots.filled ? xp::where((*slots.filled)(ellipsis, newaxis), x, instead) : x;
  };
  const Array r = xp::linalg::vector_norm(slots.vectors, {.axis = -1, .keepdims = true});
  const Array u = xp::clip((r - model.rcut_smth) / model.switch_width, {.min = 0});
  const Array w = or_if_empty(1 + u * xp::square(u) * (u * (15 - 6 * u) - 10), 0);
  const Array inverse = xp::reciprocal(or_if_empty(r + model.protection, 1));
  const Array s = w * inverse;

  // The statistics come after the mask, so an empty slot is not 0. The graph form has none.
  const Array mean = statistic(model, model.davg, group, slots);
  const Array scale = statistic(model, 1 / model.dstd, group, slots);
  const auto normalised = [&](const Array& x, const Slice& columns) {
    const Array y = (x - mean(slice(), columns)) * scale(slice(), columns);
    return xp::astype(model.is_graph_form() ? or_if_empty(y, 0) : y, model.precision);
  };
  // The networks' input is kept apart from the directions, so that it can become a table.
  const Array radial = normalised(s, slice(1));
  return {xp::concat({radial, normalised(s * inverse * slots.vectors, slice(1, 4))}, {.axis = 1}),
          radial, xp::astype(w, model.precision)};
}

// Returns the type embeddings that DPA-1 has for these types, side by side.
Array embedded_types(const Model& model, const Array& neighbours, const Array& centres) {
  Array of_neighbours = xp::take(*model.type_embedding, neighbours, 0);
  if (model.type_one_side) return of_neighbours;
  return xp::concat({of_neighbours, xp::take(*model.type_embedding, centres, 0)}, {.axis = 1});
}

// In the form `strip`, the types have a network of their own, which runs once for each pair.
Array type_factors(const Model& model, const Slots& slots) {
  const int kinds = model.types() + 1;
  const Array pairs =
      xp::arange(0, kinds * (model.type_one_side ? 1 : model.types()), {.dtype = int32});
  const Array table =
      apply_network(*model.stripped_embedding,
                    embedded_types(model, pairs % kinds, xp::floor_divide(pairs, kinds)));
  return xp::take(table,
                  model.type_one_side ? slots.neighbour_types
                                      : slots.centre_types * kinds + slots.neighbour_types,
                  0);
}

// `mixed` has had the output layer's weights, and the reader lets that layer do nothing else but
// add its bias.
Array finished(const Attention& layer, const Array& g, const Array& mixed) {
  return xp::layer_norm(layer.output.b ? g + mixed + *layer.output.b : g + mixed, layer.norm);
}

// The attention among each atom's slots, which are the last two axes of (atoms, width, width).
class SlotPairs {
 public:
  SlotPairs(const Model& model, const Embedded& slots, const Array& filled)
      : unit_{model.least_length()},
        atoms_(filled.symbolic_extent(0)),
        width_(filled.symbolic_extent(1)),
        filled_(xp::reshape(xp::astype(filled, model.precision), {atoms_ * width_, 1})),
        w_(slots.w),
        directions_(xp::normalize(slots.matrix(slice(), slice(1, 4)), unit_)),
        // No empty slot may hold the largest score, and its exponential must be 0.
        exclusions_(by_atom(1e30 * (filled_ - 1))(slice(), newaxis, slice(), 0)),
        empty_slots_(model.is_graph_form()
                         ? xp::zeros({atoms_, 1, 1}, {.dtype = model.precision})
                         : model.slots() -
                               xp::sum(by_atom(filled_), {.axis = 1, .keepdims = true})) {}

  Array attend(const Attention& layer, const Array& g) const {
    const auto project = [&](const Layer& projection) {
      const Array y = apply_layer(projection, g);
      return layer.normalize ? xp::normalize(y, unit_) : y;
    };
    const Array& fade = layer.smooth ? w_ : filled_;
    const Array gate = layer.dotr ? fade * directions_ : fade;
    const Array weights =
        shares(layer, project(layer.query), project(layer.key)) * dots(gate, gate);
    // The output's weights come before the mixing, where they leave fewer columns to mix.
    const Array values = xp::matmul(project(layer.value), layer.output.w);
    const Array mixed = xp::reshape(xp::matmul(weights, by_atom(values)), values.shape());
    return finished(layer, g, mixed);
  }

 private:
  Array by_atom(const Array& rows) const {
    return xp::reshape(rows, {atoms_, width_, rows.extent(1)});
  }
  Array dots(const Array& a, const Array& b) const {
    return xp::matmul(by_atom(a), xp::matrix_transpose(by_atom(b)));
  }

  // DeePMD-kit's smooth logit is (S + 20) w_j w_k - 20. Without the last term, each empty slot adds
  // 1 to the denominator, and the rest is one more column of a product.
  Array shares(const Attention& layer, const Array& queries, const Array& keys) const {
    const Array logits =
        exclusions_ + (layer.smooth
                           ? dots(xp::concat({layer.scale * w_ * queries, 20 * w_}, {.axis = 1}),
                                  xp::concat({w_ * keys, w_}, {.axis = 1}))
                           : dots(layer.scale * queries, keys));
    const Array others = xp::log(layer.smooth ? empty_slots_ : 0 * empty_slots_);
    const Array level =
        xp::maximum(xp::max(logits.detach(), {.axis = -1, .keepdims = true}), others);
    const Array powers = xp::exp(logits - level);
    return powers *
           (1 / (xp::sum(powers, {.axis = -1, .keepdims = true}) + xp::exp(others - level)));
  }

  NormalizeOptions unit_;
  Size atoms_;
  Size width_;
  Array filled_;
  Array w_;
  Array directions_;
  Array exclusions_;
  Array empty_slots_;
};

}  // namespace

Array apply_layer(const Layer& layer, const Array& x) {
  const std::int64_t inputs = layer.w.extent(0);
  const std::int64_t outputs = layer.w.extent(1);
  const bool residual = layer.resnet && (outputs == inputs || outputs == 2 * inputs);
  const xp::LinearOptions options{layer.activation, residual && !layer.idt};
  Array y = layer.b ? xp::linear(x, layer.w, *layer.b, options) : xp::linear(x, layer.w, options);
  if (!layer.idt) return y;
  return residual ? y * *layer.idt + xp::tile(x, {outputs / inputs}) : y * *layer.idt;
}

Array apply_network(const Network& network, Array x) {
  for (const Layer& layer : network) x = apply_layer(layer, x);
  return x;
}

Embedded embed(const Model& model, int group, const Network& network, const Slots& slots) {
  Embedded found = environment(model, group, slots);
  if (model.stripped_embedding) {
    const Array factors = type_factors(model, slots);
    found.g =
        apply_network(network, found.g) * (1 + (model.fades_types ? factors * found.w : factors));
  } else if (model.type_embedding) {
    const Array types = embedded_types(model, slots.neighbour_types, slots.centre_types);
    found.g = apply_network(network, xp::concat({found.g, types}, {.axis = 1}));
  } else {
    found.g = apply_network(network, found.g);
  }
  return found;
}

Array attend(const Model& model, const Embedded& slots, const Array& filled) {
  const SlotPairs pairs(model, slots, filled);
  Array g = slots.g;
  for (const Attention& layer : model.attention) g = pairs.attend(layer, g);
  return g;
}

Array attend_to_nothing(const Model& model, Array g) {
  for (const Attention& layer : model.attention) g = finished(layer, g, xp::zeros_like(g));
  return g;
}

Array outer_products(const Embedded& slots) {
  return slots.matrix(ellipsis, newaxis) * slots.g(slice(), newaxis);
}

}  // namespace xp::detail::md::deepmd
