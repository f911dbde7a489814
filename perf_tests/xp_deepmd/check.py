"""Compares xp's results with DeePMD-kit's."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from xp_deepmd.processes import Runner
from xp_deepmd.settings import TITLES, Settings, parameter_options, water_model

TOLERANCE = 1e-9
FRAMES = 3
COLUMNS = ("energy", "atom_energy", "force", "virial", "atom_virial")


def with_too_few_slots(settings: Settings) -> Settings:
    """Water has about 30 + 60 neighbours, so both a type's limit and the total are passed."""
    descriptor = settings["descriptor"]
    sel = [26, 62] if descriptor["type"] == "se_e2_a" else 88
    return settings | {"descriptor": descriptor | {"sel": sel}}


def compare(runner: Runner, settings: Settings, water: Path) -> tuple[list[float], int]:
    """The largest difference in each column, and how many warnings xp gave about sel."""
    model, output = runner.folder / "model.yaml", runner.folder / "output"
    expected = runner.peer(
        "write_and_evaluate", settings=settings, path=model, water=water, most=FRAMES
    )
    frames = len(expected["energy"])
    finished = runner.xp(
        model, water, "--frames", frames, "--output", output, *parameter_options(settings)
    )
    differences = [
        float(np.abs(np.load(output / f"{name}.npy").reshape(frames, -1) - expected[name]).max())
        for name in COLUMNS
    ]
    lines = finished.errors.splitlines()
    return differences, sum("warning" in line and "sel" in line for line in lines)


def check(runner: Runner, names: Sequence[str], size: str, water: Path) -> bool:
    print(f"Largest differences from DeePMD-kit on {water}; the limit is {TOLERANCE:g}.\n")
    print(f"| Model | sel | {' | '.join(COLUMNS)} | Result |")
    print("|---" * (len(COLUMNS) + 3) + "|", flush=True)
    verdicts = []
    for name in names:
        usual = water_model(name, size)
        for settings, warnings_due in ((usual, 0), (with_too_few_slots(usual), 1)):
            differences, warnings = compare(runner, settings, water)
            verdict = "ok" if all(value <= TOLERANCE for value in differences) else "FAILED"
            if warnings != warnings_due:
                verdict = f"FAILED: {warnings} warnings about sel"
            figures = " | ".join(f"{value:.1e}" for value in differences)
            sel = settings["descriptor"]["sel"]
            print(f"| {TITLES[name]} | {sel} | {figures} | {verdict} |", flush=True)
            verdicts.append(verdict)
    return set(verdicts) == {"ok"}
