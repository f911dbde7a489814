"""The models that are compared, as DeePMD-kit's input settings."""

from typing import Any

Settings = dict[str, Any]

TITLES = {
    "sea": "se_e2_a",
    "sea_two_sided": "se_e2_a, two-sided",
    "dpa1": "DPA-1",
    "dpa1_l0": "DPA-1, no attention",
    "v2": "se_atten_v2",
    "v2_l0": "se_atten_v2, no attention",
    "sea_parameters": "se_e2_a, with fparam and aparam",
    "v2_parameters": "se_atten_v2, with fparam and aparam",
}
FRAME_PARAMETERS = (0.7, -1.2)
ATOM_PARAMETERS = (0.4, 2.0, -0.3)


def parameter_options(settings: Settings) -> list[str]:
    if "numb_fparam" not in settings["fitting_net"]:
        return []
    given = {"fparam": FRAME_PARAMETERS, "aparam": ATOM_PARAMETERS}
    return [f"--{name}={','.join(map(str, numbers))}" for name, numbers in given.items()]


def water_model(name: str, size: str) -> Settings:
    """The small size has the same neighbours and narrow networks, to try the tools quickly."""
    small = size == "small"
    descriptor: Settings = {
        "rcut": 6.0,
        "rcut_smth": 0.5,
        "neuron": [3, 6, 12] if small else [25, 50, 100],
        "axis_neuron": 4 if small else 16,
        "resnet_dt": False,
        "type_one_side": name != "sea_two_sided",
        "precision": "float64",
        "seed": 1,
    }
    if name.startswith("sea"):
        descriptor |= {"type": "se_e2_a", "sel": [46, 92]}
    else:
        descriptor |= {
            "type": "dpa1" if name.startswith("dpa1") else "se_atten_v2",
            "sel": 120,
            "tebd_dim": 8,
            "attn": 5 if small else 128,
            "attn_layer": 0 if name.endswith("_l0") else 2,
            "attn_dotr": True,
            "normalize": True,
            "temperature": 1.0,
        }
    fitting = {
        "neuron": [10 if small else 240] * 3,
        "resnet_dt": True,
        "precision": "float64",
        "seed": 1,
    }
    if name.endswith("_parameters"):
        fitting |= {"numb_fparam": len(FRAME_PARAMETERS), "numb_aparam": len(ATOM_PARAMETERS)}
    return {"type_map": ["O", "H"], "descriptor": descriptor, "fitting_net": fitting}
