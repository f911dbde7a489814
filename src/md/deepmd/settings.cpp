#include "md/deepmd/settings.hpp"

#include <algorithm>
#include <sstream>

namespace xp::detail::md::deepmd {
namespace {

void require_known_descriptor_settings(const Entry& settings) {
  // Only training reads these.
  settings.skip({"seed", "set_davg_zero", "trainable", "trainable_ln"});
  // The serialised model repeats these, and is checked there.
  settings.skip({"activation_function",
                 "attn",
                 "attn_dotr",
                 "attn_layer",
                 "axis_neuron",
                 "concat_output_tebd",
                 "env_protection",
                 "lmax",
                 "ln_eps",
                 "n_axis_neuron",
                 "neuron",
                 "normalize",
                 "ntypes",
                 "precision",
                 "rcut",
                 "rcut_smth",
                 "resnet_dt",
                 "scaling_factor",
                 "sel",
                 "smooth_type_embdding",
                 "smooth_type_embedding",
                 "stripped_type_embedding",
                 "tebd_dim",
                 "tebd_input_mode",
                 "temperature",
                 "type",
                 "type_map",
                 "type_one_side",
                 "use_tebd_bias"});
  settings.require_rest_off();
}

void require_known_network_settings(const Entry& settings) {
  settings.skip({"layer_name", "rcond", "seed", "trainable"});
  settings.skip({"activation_function", "default_fparam", "numb_aparam", "numb_fparam",
                 "dim_descrpt", "embedding_width", "mixed_types", "n_neuron", "neuron", "ntypes",
                 "precision", "resnet_dt", "type", "type_map", "use_tebd_bias"});
  settings.require_rest_off();
}

void require_known_settings(const Entry& settings) {
  if (settings.has("use_srtab"))
    settings["use_srtab"].fail(
        "is set: the model adds a short-range table that the file does not hold, and that is not "
        "implemented");
  // These concern training and its statistics, or ask for further outputs.
  settings.skip({"data_bias_nsample", "data_stat_nbatch", "data_stat_protect", "finetune_head",
                 "hessian_mode", "info", "model_branch_alias", "preset_out_bias", "type",
                 "type_map"});
  // TensorFlow's compression tabulates the networks that the file still holds.
  settings.skip({"compress"});
  // These have no effect without use_srtab or bridging_method.
  settings.skip({"bridging_r_inner", "bridging_r_outer", "smin_alpha", "srtab_add_bias", "sw_rmax",
                 "sw_rmin"});
  if (settings.has("descriptor")) require_known_descriptor_settings(settings["descriptor"]);
  for (const char* network : {"fitting_net", "type_embedding"}) {
    if (settings.has(network)) require_known_network_settings(settings[network]);
  }
  settings.require_rest_off();
}

}  // namespace

void require_plain_energy_model(const Entry& model) {
  if (model.has("fitting_net"))
    model.fail(
        "holds the settings for a training, not a trained model; freeze one, and make its YAML "
        "with 'dp convert-backend MODEL MODEL.yaml'");
  if (model.has("model_dict"))
    model.fail(
        "holds several models of a multi-task training; freeze one with 'dp freeze --head NAME'");
  if (model.has("type")) {
    const std::string type = model["type"].text();
    const auto refuse = [&](const char* reason) {
      model["type"].fail("is '" + type + "', and " + reason);
    };
    if (type.find("spin") != std::string::npos) refuse("spin is not implemented");
    if (type == "zbl" || type == "pairtab")
      refuse("tabulated pair terms (use_srtab) are not implemented");
    if (type.starts_with("linear"))
      refuse("sums of models (linear_ener, bridging_method) are not implemented");
    model.require_among("type", {"standard"});
  }
  model["fitting"].require_among("type", {"ener"});
}

void require_no_hidden_terms(const Entry& file) {
  if (file.has("model_def_script")) require_known_settings(file["model_def_script"]);
  if (file.has("@variables")) {
    file["@variables"].skip({"current_step", "min_nbor_dist"});
    file["@variables"].require_rest_off();
  }
  file.skip({"backend", "full_validation", "jax_version", "min_nbor_dist", "model", "pd_version",
             "pt_version", "software", "tf_version", "time", "version"});
  file.require_rest_off();
}

std::optional<Backend> backend_of(const Entry& file) {
  if (!file.has("backend")) {
    // Of DeePMD-kit's back ends only pt_expt, which is new in 3.2, leaves its name out.
    std::pair<int, int> version;
    char point = 0;
    if (file.has("version"))
      std::istringstream(file["version"].text()) >> version.first >> point >> version.second;
    return version >= std::pair(3, 2) ? std::optional(Backend::pt_expt) : std::nullopt;
  }
  const std::string name = file["backend"].text();
  if (name == "TensorFlow") return Backend::tf;
  constexpr std::string_view like_pytorch[] = {"PyTorch", "JAX", "Paddle", "TensorFlow2",
                                               "dpmodel"};
  return std::ranges::count(like_pytorch, name) > 0 ? std::optional(Backend::pt) : std::nullopt;
}

}  // namespace xp::detail::md::deepmd
