#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <sstream>

#include "md/deepmd/descriptor.hpp"
#include "md/deepmd/settings.hpp"
#include "md/definition.hpp"
#include "md/structures/line_reader.hpp"

namespace xp::detail::md::deepmd {
namespace {

constexpr int most_slots = 1 << 16;
constexpr int any_extent = -1;

std::string shape_text(const xp::Shape& shape) {
  std::ostringstream text;
  text << shape;
  return text.str();
}

xp::Activation activation_of(const Entry& entry) {
  using enum xp::Activation;
  const std::map<std::string, xp::Activation> known{
      {"tanh", tanh},      {"relu", relu},         {"sigmoid", sigmoid}, {"silu", silu},
      {"gelu", gelu_tanh}, {"gelu_tf", gelu_tanh}, {"none", none},       {"linear", none}};
  const std::string name = in_lower_case(entry.text());
  if (!known.contains(name))
    entry.fail("is '" + name +
               "', which is not implemented; it may be tanh, relu, sigmoid, silu, gelu, gelu_tf, "
               "linear or none");
  return known.at(name);
}

// What every part of a model may have. A later version may mean something else by the same keys.
void read_header(const Entry& part, int latest_version) {
  part.skip({"@class", "trainable"});
  if (part.has("@version")) part["@version"].integer(1, latest_version);
  part.require_among("precision", {"float64", "float32", "default", "double", "single"});
}

class Loader {
 public:
  Loader(const Entry& entry, xp::DType precision, Backend backend) {
    model_.precision = precision;
    model_.backend = backend;
    require_plain_energy_model(entry);
    read_header(entry, 2);
    entry.require_off({"atom_exclude_types", "pair_exclude_types"});
    entry.skip({"preset_out_bias", "rcond"});
    for (const Entry& name : entry["type_map"].items()) model_.type_map.push_back(name.text());
    if (model_.type_map.empty() || model_.types() > most_elements)
      entry["type_map"].fail("must have from 1 to " + std::to_string(most_elements) + " types");

    read_fitting(entry["fitting"], read_descriptor(entry["descriptor"]));
    read_output_statistics(entry["@variables"]);
    entry.require_all_read();
  }

  const Model& model() const { return model_; }

 private:
  static Numbers numbers(const Entry& entry, xp::Shape shape) {
    Numbers found = entry.numbers();
    for (int axis = 0; axis < shape.size() && axis < std::ssize(found.shape); ++axis) {
      if (shape[axis] == any_extent) shape[axis] = std::max<std::int64_t>(found.shape[axis], 1);
    }
    if (shape != found.shape)
      entry.fail("has shape " + shape_text(found.shape) + ", where " + shape_text(shape) +
                 " belongs");
    return found;
  }

  static Array array(const Entry& entry, const xp::Shape& shape, xp::DType dtype) {
    const Numbers found = numbers(entry, shape);
    if (dtype == xp::float32 &&
        std::ranges::any_of(found.values, [](double x) { return std::abs(x) > 3e38; }))
      entry.fail("holds a number that is too large for float32");
    return xp::reshape(xp::asarray(found.values, {.dtype = dtype}), found.shape);
  }

  Layer layer(const Entry& entry, std::int64_t inputs, std::int64_t outputs = any_extent) const {
    read_header(entry, 2);
    const Entry variables = entry["@variables"];
    Layer result;
    result.w = array(variables["w"], {inputs, outputs}, model_.precision);
    const auto vector = [&](const char* name, const char* flag) -> std::optional<Array> {
      if (variables.has(name) != entry[flag].truth())
        variables.fail(std::string("disagrees with '") + flag + "' on whether there is a '" + name +
                       "'");
      if (!variables.has(name)) return std::nullopt;
      return array(variables[name], {result.w.extent(1)}, model_.precision);
    };
    result.b = vector("b", "bias");
    result.idt = vector("idt", "use_timestep");
    if (entry.has("activation_function"))
      result.activation = activation_of(entry["activation_function"]);
    result.resnet = entry["resnet"].truth();
    return result;
  }

  Network network(const Entry& entry, std::int64_t inputs, std::int64_t outputs) const {
    read_header(entry, 2);
    entry.skip({"activation_function", "bias", "bias_out", "in_dim", "out_dim", "resnet_dt"});
    const std::size_t count = entry["neuron"].items().size() + (entry.has("out_dim") ? 1 : 0);
    if (count == 0) entry.fail("has no layers");
    Network layers;
    for (const Entry& each : entry["layers"].items(count)) {
      layers.push_back(layer(each, inputs, layers.size() + 1 == count ? outputs : any_extent));
      inputs = layers.back().w.extent(1);
    }
    return layers;
  }

  // One for each tuple of `ndim` types. All have the same number of outputs.
  std::vector<Network> networks(const Entry& entry, int ndim, std::int64_t inputs,
                                std::int64_t outputs) const {
    read_header(entry, 1);
    entry.skip({"network_type", "ntypes"});
    entry["ndim"].integer(ndim, ndim);
    std::vector<Network> all;
    for (const Entry& each :
         entry["networks"].items(static_cast<std::size_t>(std::pow(model_.types(), ndim)))) {
      all.push_back(network(each, inputs, outputs));
      outputs = all.back().back().w.extent(1);
    }
    return all;
  }

  void read_environment(const Entry& entry, std::size_t groups) {
    // TensorFlow's operators hold both in float32.
    const auto rounded = [&](double length) {
      return is_tensorflow() ? static_cast<float>(length) : length;
    };
    model_.rcut = rounded(entry["rcut"].number());
    model_.rcut_smth = rounded(entry["rcut_smth"].number());
    model_.switch_width = rounded(model_.rcut - model_.rcut_smth);
    if (model_.rcut <= std::max(model_.rcut_smth, 0.0))
      entry["rcut"].fail("must be above 0 and above rcut_smth");
    if (entry.has("env_protection")) model_.protection = entry["env_protection"].number();
    const Entry matrix = entry["env_mat"];
    matrix.skip({"rcut", "rcut_smth", "protection"});
    matrix.require_off({"use_exp_switch"});

    for (const Entry& count : entry["sel"].items(groups))
      model_.sel.push_back(count.integer(0, most_slots));
    const xp::Shape shape{model_.types(),
                          std::reduce(model_.sel.begin(), model_.sel.end(), std::int64_t{0}), 4};
    const Entry variables = entry["@variables"];
    model_.davg = array(variables["davg"], shape, xp::float64);
    model_.dstd = array(variables["dstd"], shape, xp::float64);
    if (!xp::all(model_.dstd)) variables["dstd"].fail("holds a 0");
  }

  // The graph form takes the first slot's statistics for every neighbour, and has no empty slots.
  void note_what_statistics_do() {
    for (int group = 0; group < std::ssize(model_.sel); ++group) {
      const int first = model_.first_slot(group);
      const auto differs = [&](const Array& table) {
        const Array own = table(slice(), slice(first, first + model_.sel[group]));
        return xp::any(own != own(slice(), slice(1))).item<bool>();
      };
      model_.differs_by_slot.push_back(!model_.is_graph_form() &&
                                       (differs(model_.davg) || differs(model_.dstd)));
    }
    model_.empty_slots_count = !model_.is_graph_form() && xp::any(model_.davg).item<bool>();
  }

  // Returns the number of features.
  std::int64_t read_descriptor(const Entry& entry) {
    entry.require_among("type", {"se_e2_a", "dpa1", "se_atten_v2"});
    const bool is_dpa1 = entry["type"].text() != "se_e2_a";
    const bool is_v2 = entry["type"].text() == "se_atten_v2";
    entry.require_off({"exclude_types", "spin", "compress"});
    if (is_dpa1) {
      entry.require_among("tebd_input_mode", {"concat", "strip"});
      entry.require_among("lmax", {"1"});
      entry.require_off({"attn_mask", "use_econf_tebd"});
    }
    read_header(entry, 2);
    entry.skip({"activation_function", "neuron", "resnet_dt", "set_davg_zero", "type_map"});
    read_environment(entry, is_dpa1 ? 1 : model_.type_map.size());
    model_.type_one_side = entry["type_one_side"].truth();
    const int sides = model_.type_one_side ? 1 : 2;

    const std::int64_t tebd = is_dpa1 ? read_type_embedding(entry["type_embedding"]) : 0;
    const bool strips = is_v2 || (is_dpa1 && entry.has("tebd_input_mode") &&
                                  entry["tebd_input_mode"].text() == "strip");
    model_.embeddings = networks(entry["embeddings"], is_dpa1 ? 0 : sides,
                                 strips ? 1 : 1 + sides * tebd, any_extent);
    const int width = model_.width();
    if (strips) {
      model_.stripped_embedding = networks(entry["embeddings_strip"], 0, sides * tebd, width)[0];
      model_.fades_types = is_v2 || entry["smooth_type_embedding"].truth();
    }
    note_what_statistics_do();
    model_.axis_neuron = entry["axis_neuron"].integer(1, width);
    if (is_dpa1) {
      entry.skip({"attn", "attn_dotr", "ln_eps", "normalize", "ntypes", "scaling_factor",
                  "smooth_type_embedding", "tebd_dim", "temperature", "trainable_ln",
                  "use_tebd_bias"});
      model_.concat_output_tebd = entry["concat_output_tebd"].truth();
      const Entry stack = entry["attention_layers"];
      skip_attention_settings(stack);
      for (const Entry& each :
           stack["attention_layers"].items(entry["attn_layer"].integer(0, 1000)))
        model_.attention.push_back(attention(each, width));
    }
    return std::int64_t{width} * model_.axis_neuron + (model_.concat_output_tebd ? tebd : 0);
  }

  std::int64_t read_type_embedding(const Entry& entry) {
    read_header(entry, 2);
    entry.require_off({"use_econf_tebd"});
    entry.skip({"activation_function", "neuron", "ntypes", "padding", "resnet_dt", "type_map",
                "use_tebd_bias"});
    const int types = model_.types();
    const Array table = apply_network(network(entry["embedding"], types, any_extent),
                                      xp::eye(types, types, {.dtype = model_.precision}));
    model_.type_embedding = xp::concat({table, xp::zeros_like(table(xp::slice(1)))});
    return model_.type_embedding->extent(1);
  }

  // Each level repeats them, and the innermost counts.
  static void skip_attention_settings(const Entry& entry) {
    read_header(entry, 1);
    entry.require_off({"do_mask"});
    entry.skip({"dotr", "embed_dim", "hidden_dim", "layer_num", "ln_eps", "nnei", "normalize",
                "scaling_factor", "temperature", "trainable_ln"});
  }

  Attention attention(const Entry& entry, int width) const {
    const Entry gated = entry["attention_layer"];
    skip_attention_settings(entry);
    skip_attention_settings(gated);
    gated.require_among("num_heads", {"1"});
    gated.skip({"bias"});
    const int hidden = gated["hidden_dim"].integer(1, 1 << 20);
    const Layer together = layer(gated["in_proj"], width, std::int64_t{3} * hidden);
    if (together.resnet)
      gated["in_proj"]["resnet"].fail("is set, and that option is not implemented");
    const auto third = [&](int part) {
      const auto columns = [&](const Array& x) {
        return xp::tensor(x(xp::ellipsis, xp::slice(part * hidden, (part + 1) * hidden)));
      };
      Layer own = together;
      own.w = columns(own.w);
      if (own.b) own.b = columns(*own.b);
      if (own.idt) own.idt = columns(*own.idt);
      return own;
    };

    const Layer output = layer(gated["out_proj"], hidden, width);
    if (output.resnet || output.idt || output.activation != Activation::none)
      gated["out_proj"].fail("is not a plain linear layer, as DeePMD-kit makes it");

    const Entry norm = entry["attn_layer_norm"];
    read_header(norm, 1);
    const auto vector = [&](const char* name) {
      return array(norm["@variables"][name], {width}, model_.precision);
    };
    if (norm["eps"].number() < 0) norm["eps"].fail("is negative");
    // TensorFlow does not scale the scores, though its YAML gives no temperature.
    const double scale = gated.has("temperature") ? gated["temperature"].number()
                         : is_tensorflow()
                             ? 1
                             : 1 / std::sqrt(hidden * gated["scaling_factor"].number());
    if (!std::isfinite(scale)) gated["scaling_factor"].fail("must be above 0");
    return {third(0),
            third(1),
            third(2),
            output,
            {vector("w"), vector("b"), norm["eps"].number()},
            scale,
            gated["normalize"].truth(),
            gated["smooth"].truth(),
            gated["dotr"].truth()};
  }

  // `kind` is fparam or aparam.
  static Parameters parameters(const Entry& fitting, const std::string& kind) {
    const std::string count_key = "numb_" + kind;
    const std::string mean_key = kind + "_avg";
    const std::string scale_key = kind + "_inv_std";
    const int count =
        fitting.has(count_key) ? fitting[count_key].integer(0, most_parameters_of_a_kind) : 0;
    const Entry variables = fitting["@variables"];
    if (count == 0) {
      variables.require_off({mean_key, scale_key});
      const Array none = xp::zeros({0}, {.dtype = float64});
      return {none, none};
    }
    if (!variables.has(mean_key)) fitting[count_key].fail("is set, but there is no " + mean_key);
    return {array(variables[mean_key], {count}, float64),
            array(variables[scale_key], {count}, float64)};
  }

  void read_fitting(const Entry& entry, std::int64_t features) {
    entry.require_off({"atom_ener", "dim_case_embd", "exclude_types", "spin", "tot_ener_zero",
                       "use_aparam_as_mask"});
    read_header(entry, 4);
    entry.skip({"activation_function", "dim_descrpt", "dim_out", "layer_name", "neuron", "ntypes",
                "rcond", "resnet_dt", "type_map", "var_name"});
    model_.frame_parameters = parameters(entry, "fparam");
    model_.atom_parameters = parameters(entry, "aparam");
    if (entry.has("default_fparam")) {
      for (const Entry& number : entry["default_fparam"].items(model_.frame_parameters.count()))
        model_.default_frame_parameters.push_back(number.number());
    }
    features += model_.frame_parameters.count() + model_.atom_parameters.count();
    model_.fittings = networks(entry["nets"], entry["mixed_types"].truth() ? 0 : 1, features, 1);
    if (is_tensorflow())
      std::ranges::for_each(model_.fittings, drop_residuals_that_tensorflow_lacks);
    const Entry variables = entry["@variables"];
    variables.require_off({"case_embd"});
    model_.energy_bias = numbers(variables["bias_atom_e"], {model_.types(), 1}).values;
  }

  void read_output_statistics(const Entry& variables) {
    const xp::Shape shape{1, model_.types(), 1};
    // The other back ends do not apply out_std to energies.
    variables.skip({"out_std"});
    model_.energy_scale = is_tensorflow() ? numbers(variables["out_std"], shape).values
                                          : std::vector<double>(model_.types(), 1.0);
    const Numbers bias = numbers(variables["out_bias"], shape);
    for (int type = 0; type < model_.types(); ++type)
      model_.energy_bias[type] =
          model_.energy_bias[type] * model_.energy_scale[type] + bias.values[type];
  }

  // Whatever its YAML says, TensorFlow has a residual and a time step only between hidden layers
  // of one width.
  static void drop_residuals_that_tensorflow_lacks(Network& fitting) {
    for (Layer& layer : fitting) {
      if (&layer != &fitting.front() && &layer != &fitting.back() &&
          layer.w.extent(0) == layer.w.extent(1))
        continue;
      layer.resnet = false;
      layer.idt.reset();
    }
  }

  bool is_tensorflow() const { return model_.backend == Backend::tf; }

  Model model_;
};

constexpr const char* backend_names[] = {"pt", "pt_expt", "tf"};

// Whether DPA-1's graph form differs from the padded one even while `sel` holds every neighbour.
bool padding_has_an_effect(const Model& model) {
  return xp::any(model.davg) || xp::any(model.dstd != model.dstd(xp::slice(), xp::slice(1))) ||
         std::ranges::any_of(model.attention, &Attention::smooth);
}

}  // namespace

const char* name_of(Backend backend) { return backend_names[static_cast<int>(backend)]; }

std::optional<Backend> backend_named(const std::string& name) {
  if (name.empty()) return std::nullopt;
  const auto* found = std::ranges::find(backend_names, name);
  if (found == std::end(backend_names))
    throw ModelError("the back end is '" + name + "', not pt, pt_expt or tf");
  return static_cast<Backend>(found - backend_names);
}

Model load_model(const std::string& path, xp::DType precision, std::optional<Backend> backend) {
  const Entry file = Entry::read_file(path);
  if (!backend) backend = backend_of(file);
  Model model = Loader(file["model"], precision, backend.value_or(Backend::pt)).model();
  require_no_hidden_terms(file);
  model.backend_is_unknown = !backend && model.type_embedding;
  if (model.backend_is_unknown && padding_has_an_effect(model))
    file.fail(std::string("does not say which of DeePMD-kit's back ends it comes from, and they "
                          "compute this DPA-1 differently; ") +
              backend_advice);
  return model;
}

}  // namespace xp::detail::md::deepmd
