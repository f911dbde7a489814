"""Holds one calculator, and answers a line of JSON for each that it reads.

Its arguments are a package or "xp", and then the model, the form and the dtype.
"""

import importlib
import json
import os
import resource
import sys
import time
from pathlib import Path
from typing import Any

from xp_pretrained.structures import structure


def calculator_of(package: str, model: str, form: str, dtype: str) -> Any:
    if package == "xp":
        return importlib.import_module("xp_kokkos.ase").Calculator(model)
    return importlib.import_module(f"xp_pretrained.peers.{package}").calculator(model, form, dtype)


def evaluated(
    calculator: Any, kind: str, repeat: list[int], seconds: float, times_products: bool = False
) -> dict[str, Any]:
    """Calls it for at least so long. Each call includes the search for neighbours."""
    atoms = structure(kind, repeat)
    if times_products:
        products = importlib.import_module("xp_pretrained.products")
        floor = products.seconds_of_products(
            calculator.potential, atoms.positions, atoms.cell.array
        )
        return {"atoms": len(atoms), "products": floor}
    times: list[float] = []
    while not times or sum(times) < seconds:
        start = time.perf_counter()
        calculator.calculate(atoms, ["energy", "forces", "stress"], ["positions"])
        times.append(time.perf_counter() - start)
    unit = 1 if sys.platform == "darwin" else 1024
    return {
        "atoms": len(atoms),
        "times": times,
        "peak_bytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit,
        **{name: calculator.results[name].ravel().tolist() for name in ("forces", "stress")},
    }


def main(job: str, package: str, *arguments: str) -> None:
    # The packages print as they please, so the answers get standard output to themselves.
    with os.fdopen(os.dup(1), "w", buffering=1) as answers:
        os.dup2(2, 1)
        if job == "make":
            name, dtype, folder = arguments
            peer = importlib.import_module(f"xp_pretrained.peers.{package}")
            print(peer.make_model(name, dtype, Path(folder)), file=answers)
            return
        calculator = calculator_of(package, *arguments)
        for line in sys.stdin:
            print(json.dumps(evaluated(calculator, **json.loads(line))), file=answers)


if __name__ == "__main__":
    main(*sys.argv[1:])
