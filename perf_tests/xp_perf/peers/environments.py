"""Finds or installs a Python for each peer."""

import os
import shutil
import subprocess
import sys
from collections.abc import Collection, Sequence
from pathlib import Path

from xp_perf.benchmarks import ROOT, PerfError

DEPENDENCIES = ROOT / ".deps"
MODULES = {
    "NumPy": "numpy",
    "PyTorch": "torch",
    "JAX": "jax",
    "torch_scatter": "torch_scatter",
    "vesin": "vesin",
}
DEVICE_PEERS = {
    "cpu": list(MODULES),
    "cuda": ["PyTorch", "JAX", "torch_scatter"],
    "xpu": ["PyTorch"],
}
CONDA_PACKAGES = {
    "cpu": ["numpy", "pytorch-cpu", "jax", "jaxlib=*=cpu*"],
    "cuda": ["numpy", "pytorch-gpu", "jax", "jaxlib=*=cuda*"],
}
PIP_PACKAGES = {"cpu": ["numpy", "torch", "jax"], "cuda": ["numpy", "torch", "jax[cuda12]"]}
# Debian's Python alone cannot make a virtual environment.
REQUIRE_VENV = [
    "bash",
    "-ec",
    'source "$0"; require_packages python3-venv ca-certificates',
    str(ROOT / "scripts" / "lib" / "packages.sh"),
]


def find_conda() -> str | None:
    return next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)


def conda_commands(conda: str, prefix: Path, packages: Sequence[str]) -> list[list[str]]:
    channel = ["--override-channels", "--channel", "conda-forge"]
    return [[conda, "create", "--yes", "--prefix", str(prefix), *channel, *packages]]


def pip_commands(prefix: Path, packages: Sequence[str]) -> list[list[str]]:
    return [
        REQUIRE_VENV,
        [sys.executable, "-m", "venv", str(prefix)],
        [str(prefix / "bin" / "python"), "-m", "pip", "install", *packages],
    ]


def installed_python(prefix: Path) -> Path | None:
    """The stamp tells a finished installation from an interrupted one."""
    return prefix / "bin" / "python" if (prefix / "xp-installed").exists() else None


def install(prefix: Path, commands: Sequence[Sequence[str]]) -> Path | None:
    print(f"Installing {prefix}", file=sys.stderr, flush=True)
    shutil.rmtree(prefix, ignore_errors=True)
    prefix.parent.mkdir(parents=True, exist_ok=True)
    for command in commands:
        if subprocess.run(command, stdout=sys.stderr).returncode != 0:
            return None
    (prefix / "xp-installed").touch()
    return installed_python(prefix)


def main_python(device: str) -> Path:
    prefix = DEPENDENCIES / f"peers-{device}"
    if conda := find_conda():
        commands = conda_commands(conda, prefix, CONDA_PACKAGES[device])
    else:
        commands = pip_commands(prefix, PIP_PACKAGES[device])
    python = installed_python(prefix) or install(prefix, commands)
    if python is None:
        raise PerfError(
            "cannot install the peers; set XP_PEERS_PYTHON to a Python with NumPy, PyTorch and JAX"
        )
    return python


def scatter_python(device: str) -> Path | None:
    """torch_scatter lags behind PyTorch, so it gets its own environment and holds nothing back."""
    prefix = DEPENDENCIES / f"torch-scatter-{device}"
    python = installed_python(prefix)
    if python is None and (conda := find_conda()):
        packages = ["numpy", f"pytorch=*={device}*", f"pytorch_scatter=*={device}*"]
        python = install(prefix, conda_commands(conda, prefix, packages))
    return python


def vesin_python(device: str) -> Path | None:
    prefix = DEPENDENCIES / f"vesin-{device}"
    return installed_python(prefix) or install(prefix, pip_commands(prefix, ["vesin"]))


OPTIONAL_PEERS = {"torch_scatter": scatter_python, "vesin": vesin_python}
"""Each of these has an environment of its own, and is left out if that cannot be had."""


def has_module(python: Path, module: str) -> bool:
    probe = f"import importlib.util, sys; sys.exit(not importlib.util.find_spec('{module}'))"
    return subprocess.run([python, "-c", probe]).returncode == 0


def peer_pythons(device: str, peers: Collection[str]) -> dict[str, Path]:
    """The interpreter of each of `peers` that can run on `device`."""
    usable = [peer for peer in DEVICE_PEERS[device] if peer in peers]
    if not usable:
        raise PerfError(f"--device {device} takes only {', '.join(DEVICE_PEERS[device])}")
    required = [peer for peer in usable if peer not in OPTIONAL_PEERS]
    optional = [peer for peer in usable if peer in OPTIONAL_PEERS]
    extras: dict[str, Path | None]
    if chosen := os.environ.get("XP_PEERS_PYTHON"):
        found = shutil.which(chosen)
        if found is None:
            raise PerfError(f"XP_PEERS_PYTHON={chosen} is not a program")
        python = Path(found).absolute()
        modules = dict.fromkeys(["numpy", *(MODULES[peer] for peer in required)])
        if missing := [name for name in modules if not has_module(python, name)]:
            raise PerfError(f"XP_PEERS_PYTHON={chosen} lacks {', '.join(missing)}")
        extras = {peer: python if has_module(python, MODULES[peer]) else None for peer in optional}
    elif device in PIP_PACKAGES:
        python = main_python(device)
        extras = {peer: OPTIONAL_PEERS[peer](device) for peer in optional}
    else:
        raise PerfError(f"set XP_PEERS_PYTHON to a Python whose PyTorch has the {device} device")

    pythons = dict.fromkeys(required, python)
    for peer, extra in extras.items():
        if extra is None:
            print(f"{peer} is not available, so it is left out.", file=sys.stderr)
        else:
            pythons[peer] = extra
    return pythons
