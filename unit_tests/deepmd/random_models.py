"""Small models with random weights, in the layout of DeePMD-kit 3.2's YAML."""

from itertools import pairwise

import numpy as np

DESCRIPTOR = {
    "@class": "Descriptor",
    "@version": 2,
    "activation_function": "tanh",
    "axis_neuron": 3,
    "env_protection": 0.0,
    "neuron": [3, 6, 6],
    "precision": "float64",
    "rcut": 4.0,
    "rcut_smth": 1.5,
    "resnet_dt": False,
    "set_davg_zero": False,
    "spin": None,
    "trainable": True,
    "type_one_side": True,
}
DPA1 = {
    "attn": 5,
    "attn_dotr": True,
    "attn_layer": 2,
    "attn_mask": False,
    "concat_output_tebd": True,
    "ln_eps": 1e-5,
    "normalize": True,
    "scaling_factor": 1.0,
    "sel": [30],
    "smooth_type_embedding": True,
    "tebd_dim": 3,
    "tebd_input_mode": "concat",
    "temperature": None,
    "trainable_ln": True,
    "use_econf_tebd": False,
    "use_tebd_bias": False,
}


def pick(options, *keys):
    return {key: options[key] for key in keys}


def collection(kind, ndim, ntypes, make_network):
    return {
        "@class": "NetworkCollection",
        "@version": 1,
        "ndim": ndim,
        "network_type": kind,
        "networks": [make_network() for _ in range(ntypes**ndim)],
        "ntypes": ntypes,
    }


class Maker:
    def __init__(self, type_map, options):
        self.random = np.random.default_rng(7)
        self.type_map = type_map
        self.ntypes = len(type_map)
        self.options = DESCRIPTOR | options
        self.precision = self.options["precision"]

    def normal(self, mean, width, *shape):
        return self.random.normal(mean, width, shape).astype(self.precision)

    def layer(self, inputs, outputs, activation="none", resnet=False, timestep=False, bias=True):
        timestep = timestep and outputs in (inputs, 2 * inputs)
        return {
            "@class": "Layer",
            "@variables": {
                "w": self.normal(0, inputs**-0.5, inputs, outputs),
                "b": self.normal(0, 0.3, outputs) if bias else None,
                "idt": self.normal(0.6, 0.1, outputs) if timestep else None,
            },
            "@version": 2,
            "activation_function": activation,
            "bias": bias,
            "precision": self.precision,
            "resnet": resnet,
            "trainable": True,
            "use_timestep": timestep,
        }

    def embedding(self, inputs, neuron, activation_function, resnet_dt, bias=True):
        return {
            "@class": "EmbeddingNetwork",
            "@version": 2,
            "activation_function": activation_function,
            "bias": bias,
            "in_dim": inputs,
            "layers": [
                self.layer(*widths, activation_function, True, resnet_dt, bias)
                for widths in pairwise([inputs, *neuron])
            ],
            "neuron": list(neuron),
            "precision": self.precision,
            "resnet_dt": resnet_dt,
        }

    def descriptor(self, inputs, ndim, by_slot):
        options = self.options
        shape = (self.ntypes, sum(options["sel"]), 4)
        if by_slot:
            davg = self.random.uniform(-0.1, 0.1, shape)
            dstd = self.random.uniform(0.05, 0.2, shape)
        else:
            # No direction is preferred, so that the energy is invariant under rotation.
            davg = self.random.uniform(0.03, 0.1, (self.ntypes, 1, 1)) * [1, 0, 0, 0]
            dstd = self.random.uniform(0.05, 0.2, (self.ntypes, 1, 2))[..., [0, 1, 1, 1]]
        if options["set_davg_zero"]:
            davg = 0
        network = pick(options, "neuron", "activation_function", "resnet_dt")
        return options | {
            "@variables": {
                "davg": np.broadcast_to(davg, shape).astype(self.precision),
                "dstd": np.broadcast_to(dstd, shape).astype(self.precision),
            },
            "embeddings": collection(
                "embedding_network", ndim, self.ntypes, lambda: self.embedding(inputs, **network)
            ),
            "env_mat": pick(options, "rcut", "rcut_smth")
            | {"protection": options["env_protection"], "use_exp_switch": False},
            "exclude_types": [],
            "type_map": list(self.type_map),
        }

    def type_embedding(self):
        neuron = [self.options["tebd_dim"]]
        return pick(self.options, "precision", "use_econf_tebd", "use_tebd_bias") | {
            "@class": "TypeEmbedNet",
            "@version": 2,
            "activation_function": "Linear",
            "embedding": self.embedding(self.ntypes, neuron, "Linear", False, bias=False),
            "neuron": neuron,
            "ntypes": self.ntypes,
            "padding": True,
            "resnet_dt": False,
            "trainable": True,
            "type_map": list(self.type_map),
        }

    def attention(self):
        options = self.options
        width, hidden = options["neuron"][-1], options["attn"]
        shared = pick(options, "normalize", "precision", "scaling_factor", "temperature") | {
            "do_mask": False,
            "dotr": options["attn_dotr"],
            "embed_dim": width,
            "hidden_dim": hidden,
            "nnei": sum(options["sel"]),
        }
        outer = shared | pick(options, "ln_eps", "trainable_ln")

        def one_layer():
            gated = shared | {
                "bias": True,
                "in_proj": self.layer(width, 3 * hidden),
                "num_heads": 1,
                "out_proj": self.layer(hidden, width),
                "smooth": options["smooth_type_embedding"],
            }
            norm = {
                "@class": "LayerNorm",
                "@variables": {"w": self.normal(1, 0.2, width), "b": self.normal(0, 0.3, width)},
                "@version": 1,
                "eps": options["ln_eps"],
                "precision": self.precision,
                "trainable": True,
            }
            return outer | {"attention_layer": gated, "attn_layer_norm": norm}

        return outer | {
            "@class": "NeighborGatedAttention",
            "@version": 1,
            "attention_layers": [one_layer() for _ in range(options["attn_layer"])],
            "layer_num": options["attn_layer"],
        }

    def fitting(self, inputs, mixed_types, options):
        options = pick(self.options, "activation_function", "precision") | options
        options = {"neuron": [7, 7, 5], "resnet_dt": True} | options
        counts = {kind: options.pop(f"numb_{kind}", 0) for kind in ("fparam", "aparam")}
        default_fparam = options.pop("default_fparam", None)
        widths = [inputs + sum(counts.values()), *options["neuron"]]
        activation, resnet_dt = options["activation_function"], options["resnet_dt"]

        def network():
            hidden = [self.layer(*pair, activation, True, resnet_dt) for pair in pairwise(widths)]
            return options | {
                "@class": "FittingNetwork",
                "@version": 1,
                "bias_out": True,
                "in_dim": inputs,
                "layers": [*hidden, self.layer(widths[-1], 1)],
                "out_dim": 1,
            }

        unused = ("case_embd", "fparam_avg", "fparam_inv_std", "aparam_avg", "aparam_inv_std")
        statistics = {
            f"{kind}_{part}": self.normal(1, 0.2, count)
            for kind, count in counts.items()
            for part in ("avg", "inv_std")
            if count
        }
        return options | {
            "@class": "Fitting",
            "@variables": dict.fromkeys(unused)
            | statistics
            | {"bias_atom_e": self.normal(0, 2, self.ntypes, 1)},
            "@version": 4,
            "atom_ener": None,
            "default_fparam": default_fparam,
            "dim_case_embd": 0,
            "dim_descrpt": inputs,
            "dim_out": 1,
            "exclude_types": [],
            "layer_name": None,
            "mixed_types": mixed_types,
            "nets": collection("fitting_network", 0 if mixed_types else 1, self.ntypes, network),
            "ntypes": self.ntypes,
            "numb_aparam": counts["aparam"],
            "numb_fparam": counts["fparam"],
            "rcond": None,
            "spin": None,
            "tot_ener_zero": False,
            "trainable": [True] * len(widths),
            "type": "ener",
            "type_map": list(self.type_map),
            "use_aparam_as_mask": False,
            "var_name": "energy",
        }

    def document(self, descriptor, fitting):
        shape = (1, self.ntypes, 1)
        model = {
            "@class": "Model",
            "@variables": {
                "out_bias": self.random.normal(0, 2, shape),
                "out_std": self.random.uniform(2, 3, shape),
            },
            "@version": 2,
            "atom_exclude_types": [],
            "descriptor": descriptor,
            "fitting": fitting,
            "pair_exclude_types": [],
            "preset_out_bias": None,
            "rcond": None,
            "type": "standard",
            "type_map": list(self.type_map),
        }
        return {
            "@variables": {},
            "backend": "PyTorch",
            "model": model,
            "model_def_script": {},
            "pt_version": "2.11.0",
            "software": "deepmd-kit",
            "time": "1970-01-01 00:00:00+00:00",
            "version": "3.2.0",
        }


def se_e2_a(type_map=("O", "H"), by_slot=False, fitting=None, **options):
    """`options` are keys of the descriptor, and `fitting` holds keys of the fitting."""
    sel = [16 + 4 * kind for kind in range(len(type_map))]
    maker = Maker(type_map, {"type": "se_e2_a", "sel": sel} | options)
    options = maker.options
    descriptor = maker.descriptor(1, 1 if options["type_one_side"] else 2, by_slot)
    features = options["neuron"][-1] * options["axis_neuron"]
    return maker.document(descriptor, maker.fitting(features, False, fitting or {}))


def dpa1(type_map=("O", "H"), by_slot=False, fitting=None, **options):
    maker = Maker(type_map, DPA1 | {"type": "dpa1", "ntypes": len(type_map)} | options)
    options = maker.options
    of_types = options["tebd_dim"] * (1 if options["type_one_side"] else 2)
    strips = options["tebd_input_mode"] == "strip"
    descriptor = maker.descriptor(1 if strips else 1 + of_types, 0, by_slot) | {
        "attention_layers": maker.attention(),
        "type_embedding": maker.type_embedding(),
    }
    if strips:
        descriptor["embeddings_strip"] = maker.descriptor(of_types, 0, by_slot)["embeddings"]
    features = options["neuron"][-1] * options["axis_neuron"]
    features += options["tebd_dim"] if options["concat_output_tebd"] else 0
    return maker.document(descriptor, maker.fitting(features, True, fitting or {}))


def se_atten_v2(**options):
    document = dpa1(tebd_input_mode="strip", **options)
    descriptor = document["model"]["descriptor"]
    del descriptor["tebd_input_mode"], descriptor["smooth_type_embedding"]
    descriptor["type"] = "se_atten_v2"
    return document


def variants():
    """Each option that the example implements, by name."""
    three = ("O", "H", "C")
    for make in (se_e2_a, dpa1):
        cases = {
            "plain": {},
            "two-sided": {"type_one_side": False},
            "three types": {"type_map": three, "type_one_side": False},
            "statistics by slot": {"by_slot": True},
            "zero davg": {"set_davg_zero": True},
            "resnet_dt": {"resnet_dt": True, "fitting": {"resnet_dt": False}},
            "env_protection": {"env_protection": 0.2},
            "first layers that double": {"neuron": [2 if make is se_e2_a else 8, 4]},
            "fitting that doubles": {"fitting": {"neuron": [4, 8]}},
            "float32 weights": {"precision": "float32"},
        }
        for name in ("relu", "sigmoid", "silu", "gelu", "gelu_tf", "none", "linear"):
            cases[name] = {"activation_function": name, "fitting": {"activation_function": "tanh"}}
        cases["gelu in the fitting"] = {"fitting": {"activation_function": "gelu"}}
        if make is dpa1:
            cases |= {
                "no attention": {"attn_layer": 0},
                "no attention, by slot": {"attn_layer": 0, "by_slot": True},
                "one layer": {"attn_layer": 1, "ln_eps": 0.01},
                "no attn_dotr": {"attn_dotr": False},
                "no normalize": {"normalize": False},
                "not smooth": {"smooth_type_embedding": False},
                "not smooth, by slot": {"smooth_type_embedding": False, "by_slot": True},
                "not smooth, no attn_dotr": {"smooth_type_embedding": False, "attn_dotr": False},
                "temperature": {"temperature": 2.5, "scaling_factor": 3.0},
                "scaling_factor": {"scaling_factor": 0.1},
                "no concat_output_tebd": {"concat_output_tebd": False},
                "type embedding with a residual": {"tebd_dim": 4},
                "strip, not smooth": {"tebd_input_mode": "strip", "smooth_type_embedding": False},
            }
        for name, options in cases.items():
            yield f"{make.__name__}, {name}", make(**options)
    for options in ({}, {"type_one_side": False}, {"attn_layer": 0, "type_map": three}):
        yield f"se_atten_v2, {options}", se_atten_v2(**options)
