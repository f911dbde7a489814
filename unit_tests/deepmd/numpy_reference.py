"""se_e2_a, DPA-1 and se_atten_v2 in plain NumPy: one atom at a time, with all of its slots.

Derivatives come from a complex step, so they are exact to rounding. That is why lengths are square
roots of sums, and why comparisons look at real parts.

A document's `backend` says whose function it is: pt_expt's files have none.
"""

from copy import deepcopy
from itertools import product

import numpy as np

STEP = 1e-30
SCORE_SHIFT = 20


def sigmoid(x):
    return (1 + np.tanh(x / 2)) / 2


def gelu(x):
    return x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2


ACTIVATIONS = {
    "tanh": np.tanh,
    "relu": lambda x: x * (x.real > 0),
    "sigmoid": sigmoid,
    "silu": lambda x: x * sigmoid(x),
    "gelu": gelu,
    "gelu_tf": gelu,
    "none": lambda x: x,
    "linear": lambda x: x,
}


def length(x):
    return np.sqrt(np.sum(x * x, -1, keepdims=True))


def unit(x, least):
    norm = length(x)
    return x / np.where(norm.real > least, norm, least)


def transposed(x):
    return np.swapaxes(x, -1, -2)


def joined(*parts):
    rows = np.broadcast_shapes(*(part.shape[:-1] for part in parts))
    return np.concatenate([np.broadcast_to(part, (*rows, part.shape[-1])) for part in parts], -1)


def apply_layer(layer, x):
    w, b, idt = (layer["@variables"][name] for name in ("w", "b", "idt"))
    y = ACTIVATIONS[layer["activation_function"].lower()](x @ w + (0 if b is None else b))
    if idt is not None:
        y = y * idt
    if layer["resnet"] and w.shape[1] in (w.shape[0], 2 * w.shape[0]):
        y = y + np.tile(x, w.shape[1] // w.shape[0])
    return y


def apply_network(network, x):
    for layer in network["layers"]:
        x = apply_layer(layer, x)
    return x


def environment(descriptor, centre, d, filled):
    """The normalised matrix R and the switch w, for the vectors d of shape (..., slots, 3)."""
    r = np.where(filled[:, None], length(d), 1)
    u = (r - descriptor["rcut_smth"]) / (descriptor["rcut"] - descriptor["rcut_smth"])
    w = np.where(u.real < 0, 1, 1 - 10 * u**3 + 15 * u**4 - 6 * u**5) * filled[:, None]
    r = r + descriptor["env_protection"]
    slots = slice(1 if descriptor.get("as_graph") else None)
    davg, dstd = (descriptor["@variables"][name][centre, slots] for name in ("davg", "dstd"))
    return (w * joined(1 / r, d / r**2) - davg) / dstd, w


def attend(layer, g, matrix, w, filled, least):
    options = layer["attention_layer"]
    q, k, v = np.split(apply_layer(options["in_proj"], g), 3, -1)
    if options["normalize"]:
        q, k, v = unit(q, least), unit(k, least), unit(v, least)
    scale = options["temperature"]
    if scale is None:
        scale = (q.shape[-1] * options["scaling_factor"]) ** -0.5
    scores = scale * q @ transposed(k)
    if options["smooth"]:
        both = w * transposed(w)
        terms = np.exp((scores + SCORE_SHIFT) * both - SCORE_SHIFT)
        weights = both * terms / terms.sum(-1, keepdims=True)
    else:
        terms = np.exp(scores) * filled
        weights = filled[:, None] * terms / (terms.sum(-1, keepdims=True) if filled.any() else 1)
    if options["dotr"]:
        direction = unit(matrix[..., 1:], least)
        weights = weights * (direction @ transposed(direction))
    g = g + apply_layer(options["out_proj"], weights @ v)

    norm = layer["attn_layer_norm"]
    g = g - g.mean(-1, keepdims=True)
    g = g / np.sqrt((g * g).mean(-1, keepdims=True) + norm["eps"])
    return g * norm["@variables"]["w"] + norm["@variables"]["b"]


def invariants(descriptor, g, matrix):
    t = transposed(g) @ matrix / sum(descriptor["sel"])
    return (t @ transposed(t[..., : descriptor["axis_neuron"], :])).reshape(*t.shape[:-2], -1)


def se_e2_a_features(descriptor, centre, matrix):
    sel, networks = descriptor["sel"], descriptor["embeddings"]["networks"]
    if not descriptor["type_one_side"]:
        networks = networks[centre :: len(sel)]
    parts = np.split(matrix[..., :1], np.cumsum(sel)[:-1], -2)
    g = [apply_network(network, part) for network, part in zip(networks, parts, strict=True)]
    return invariants(descriptor, np.concatenate(g, -2), matrix)


def dpa1_features(descriptor, centre, kinds, matrix, w, filled):
    table = apply_network(descriptor["type_embedding"]["embedding"], np.eye(descriptor["ntypes"]))
    x = table[kinds] * (filled[:, None] if descriptor.get("as_tf") else 1)
    if not descriptor["type_one_side"]:
        x = joined(x, table[centre])
    network = descriptor["embeddings"]["networks"][0]
    if "embeddings_strip" in descriptor:
        factors = apply_network(descriptor["embeddings_strip"]["networks"][0], x)
        fades = descriptor.get("smooth_type_embedding", True)
        g = apply_network(network, matrix[..., :1]) * (1 + factors * (w if fades else 1))
    else:
        g = apply_network(network, joined(matrix[..., :1], x))
    for layer in descriptor["attention_layers"]["attention_layers"]:
        g = attend(layer, g, matrix, w, filled, 1e-6 if descriptor.get("as_tf") else 1e-12)
    features = invariants(descriptor, g, matrix)
    return joined(features, table[centre]) if descriptor["concat_output_tebd"] else features


def atom_energy(model, centre, kinds, d, filled, parameters):
    descriptor, fitting = model["descriptor"], model["fitting"]
    matrix, w = environment(descriptor, centre, d, filled)
    if descriptor["type"] == "se_e2_a":
        features = se_e2_a_features(descriptor, centre, matrix)
    else:
        features = dpa1_features(descriptor, centre, kinds, matrix, w, filled)
    for name, given in parameters.items():
        mean, scale = (fitting["@variables"][f"{name}_{part}"] for part in ("avg", "inv_std"))
        features = joined(features, (given - mean) * scale)
    network = fitting["nets"]["networks"][0 if fitting["mixed_types"] else centre]
    fitted = (
        apply_network(network, features)[..., 0] + fitting["@variables"]["bias_atom_e"][centre, 0]
    )
    scale = model["@variables"]["out_std"][0, centre, 0] if descriptor.get("as_tf") else 1
    return fitted * scale + model["@variables"]["out_bias"][0, centre, 0]


def images(coord, box, cutoff):
    """The atoms wrapped into the box, and the shifts that can bring one within the cutoff."""
    if box is None:
        return coord, np.zeros((1, 3))
    inverse = np.linalg.inv(box)
    reach = np.ceil(cutoff * np.linalg.norm(inverse, axis=0)).astype(int)
    shifts = np.array(list(product(*(range(-n, n + 1) for n in reach)))) @ box
    return coord @ inverse % 1 @ box, shifts


def fill_slots(descriptor, types, vectors):
    """Each slot's atom and vector, and whether it is filled. `vectors` is (images, atoms, 3)."""
    sel = descriptor["sel"]
    vectors = vectors.reshape(-1, 3)
    r = np.linalg.norm(vectors, axis=1)
    inside = np.flatnonzero((r > 0) & (r <= descriptor["rcut"]))
    if descriptor.get("as_graph"):
        return inside % len(types), vectors[inside], np.ones(len(inside), bool)
    # PyTorch keeps the nearest of all types first, and only then applies each type's limit.
    nearest = inside[np.argsort(r[inside])]
    groups = [nearest[: sum(sel)]]
    nearest = nearest if descriptor.get("as_tf") else groups[0]
    if descriptor["type"] == "se_e2_a":
        groups = [nearest[types[nearest % len(types)] == t][:n] for t, n in enumerate(sel)]
    slots = np.full(sum(sel), -1)
    for group, start in zip(groups, np.cumsum([0, *sel[:-1]]), strict=True):
        slots[start : start + len(group)] = group
    filled = slots >= 0
    # An empty slot stands for atom 0, whose type embedding it takes in DPA-1.
    return slots % len(types) * filled, vectors[slots] * filled[:, None], filled


def as_its_back_end_runs_it(document):
    model = deepcopy(document["model"])
    descriptor = model["descriptor"]
    descriptor["as_graph"] = "backend" not in document and descriptor["type"] != "se_e2_a"
    descriptor["as_tf"] = document.get("backend") == "TensorFlow"
    if not descriptor["as_tf"]:
        return model
    for network in model["fitting"]["nets"]["networks"]:
        for number, layer in enumerate(network["layers"]):
            if number == 0 or len(set(layer["@variables"]["w"].shape)) > 1:
                layer["resnet"], layer["@variables"]["idt"] = False, None
    for layer in descriptor.get("attention_layers", {}).get("attention_layers", []):
        layer["attention_layer"]["temperature"] = 1
    return model


def evaluate(document, coord, types, box, derivatives=True, fparam=None, aparam=None):
    """One frame's results, named as the program's files are. The rows of `box` are its vectors."""
    model = as_its_back_end_runs_it(document)
    coord, shifts = images(coord, box, model["descriptor"]["rcut"])
    count = len(types)
    energies, forces, virials = np.zeros(count), np.zeros((count, 3)), np.zeros((count, 3, 3))
    for i, centre in enumerate(types):
        j, d, filled = fill_slots(model["descriptor"], types, coord - coord[i] + shifts[:, None])
        own = {} if fparam is None else {"fparam": fparam}
        own |= {} if aparam is None else {"aparam": aparam[i]}
        energies[i] = atom_energy(model, centre, types[j], d, filled, own)
        if not (derivatives and filled.any()):
            continue
        steps = np.eye(d.size).reshape(-1, *d.shape)[np.repeat(filled, 3)]
        stepped = atom_energy(model, centre, types[j], d + 1j * STEP * steps, filled, own)
        gradient = stepped.imag.reshape(-1, 3) / STEP
        forces[i] += gradient.sum(0)
        np.subtract.at(forces, j[filled], gradient)
        np.subtract.at(virials, j[filled], gradient[:, :, None] * d[filled, None, :])
    results = {"energy": energies.sum(), "atom_energy": energies}
    if not derivatives:
        return results
    return results | {
        "force": forces.ravel(),
        "virial": virials.sum(0).ravel(),
        "atom_virial": virials.ravel(),
    }
