"""Times one model: xp beside each of DeePMD-kit's forms, then xp alone on a large system."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from xp_perf.benchmarks import PerfError

from xp_deepmd.processes import Runner, progress
from xp_deepmd.settings import TITLES, water_model
from xp_deepmd.water import Repeat, read_data_file

FORMS = ("eager", "TorchScript", "torch.compile", "compressed")
COMPARED: tuple[Repeat, ...] = ((1, 1, 1), (2, 2, 2))
LARGE: Repeat = (6, 7, 4)
PEER_MEMORY_LIMIT = 16e9
# What the peer needs at the production size; most of DPA-1's is in the attention layers.
PEER_BYTES_PER_ATOM = {"sea": 1.2e6, "sea_two_sided": 1.2e6, "dpa1": 15e6, "dpa1_l0": 2e6}
ENERGY_TOLERANCE_PER_ATOM = {"float32": 1e-4, "compressed": 1e-6, "tables": 1e-8}
TABULATED = ("sea", "sea_two_sided", "dpa1_l0", "v2_l0")
TABLE_ROUNDS = 3


@dataclass(frozen=True)
class XpRun:
    atoms: int
    seconds: float
    energy: float
    peak_bytes: int


@dataclass
class Row:
    double: XpRun
    single: XpRun
    block: int
    """How many local atoms the peer evaluates at once."""
    peers: dict[str, float] = field(default_factory=dict)
    tables: float | None = None
    """This is xp's time with tables."""


@dataclass
class Timing:
    name: str
    peer_version: str
    rows: list[Row]
    large: XpRun
    unavailable: dict[str, str]


def require_same_energy(what: str, energy: float, run: XpRun) -> None:
    """A time counts only if it is for the same answer."""
    if not abs(energy - run.energy) <= ENERGY_TOLERANCE_PER_ATOM.get(what, 1e-9) * run.atoms:
        raise PerfError(f"on {run.atoms} atoms, {what} gives {energy} eV, and xp {run.energy} eV")


def time_model(runner: Runner, name: str, size: str, water: Path) -> Timing:
    settings, model = water_model(name, size), runner.folder / "model.yaml"
    progress(f"{TITLES[name]}: writing the model")
    version = runner.peer("write_model", settings=settings, path=model)
    cell = len(read_data_file(water).types)

    # Saved potentials load at once, so each time is taken soon after the one before.
    forms = {"exact": [], "float32": ["--float32"]} | (
        {"tables": ["--tables"]} if name in TABULATED else {}
    )
    for form, options in forms.items():
        runner.xp(model, "--save", runner.folder / f"{form}.xp", *options)

    def time_xp(repeat: Repeat, form: str = "exact") -> XpRun:
        atoms = cell * math.prod(repeat)
        progress(f"    xp, {atoms} atoms, {form}")
        # Attention costs about 20 times more, and the whole run should take minutes.
        atom_budget = 20_000 if name in TABULATED else 2_000
        samples = max(atom_budget // atoms, 1 if repeat == LARGE else 3)
        done = runner.xp(
            runner.folder / f"{form}.xp", water, "--repeat", *repeat, "--time", samples
        )
        seconds = done.number_after("seconds per evaluation:")
        return XpRun(atoms, seconds, done.number_after(r"frame \d+ energy"), done.peak_bytes)

    rows = []
    for repeat in COMPARED:
        double, single = time_xp(repeat), time_xp(repeat, "float32")
        require_same_energy("float32", single.energy, double)
        # A block is one copy of the cell, as DPA-1's padding takes the type of its first atom.
        fits = double.atoms * PEER_BYTES_PER_ATOM[name] <= PEER_MEMORY_LIMIT
        rows.append(Row(double, single, double.atoms if fits else cell))

    sizes = [(repeat, row.block) for repeat, row in zip(COMPARED, rows, strict=True)]
    unavailable = {}

    def time_peer(form: str) -> list[float]:
        progress(f"    DeePMD-kit, {form}")
        answer = runner.peer("time_form", settings=settings, form=form, water=water, sizes=sizes)
        if isinstance(answer, str):
            unavailable[form] = answer
            return []
        for row, result in zip(rows, answer, strict=True):
            require_same_energy(form, result["energy"], row.double)
        return [result["seconds"] for result in answer]

    def time_tables() -> list[float]:
        runs = [time_xp(repeat, "tables") for repeat in COMPARED] if name in TABULATED else []
        for row, run in zip(rows, runs, strict=False):
            require_same_energy("tables", run.energy, row.double)
        return [run.seconds for run in runs]

    for form in FORMS[:-1]:
        for row, seconds in zip(rows, time_peer(form), strict=False):
            row.peers[form] = seconds
    # The two tabulated forms take turns, so that a drift of the machine falls on both.
    rounds = [
        (time_tables(), time_peer("compressed"))
        for _ in range(TABLE_ROUNDS if name in TABULATED else 1)
    ]
    for k, row in enumerate(rows):
        if rounds[0][0]:
            row.tables = median(own[k] for own, _ in rounds)
        if rounds[0][1]:
            row.peers["compressed"] = median(peer[k] for _, peer in rounds)
    return Timing(name, version, rows, time_xp(LARGE), unavailable)
