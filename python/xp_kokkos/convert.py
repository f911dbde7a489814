"""Converts another package's model to a potential, which xp runs without that package."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

import xp_kokkos as xp

# Each has an adapter of its name, and this is what pip calls it.
PACKAGES = {"deepmd": "deepmd-kit[torch]", "mace": "mace-torch", "sevennet": "sevenn"}
# Those packages need TorchScript, which the latest PyTorch lacks, and not all of them tell pip.
TESTED_TORCH = "torch==2.11.0"
WARNING = (
    "PyTorch's files can run any code when they are loaded, so convert only models that you trust. "
    "DeePMD-kit's .yaml and .dp files cannot, and nor can the file that this writes."
)


def through_pytorch(options: argparse.Namespace) -> xp.Potential:
    try:
        adapter = importlib.import_module(f"xp_kokkos._adapters.{options.package}")
    except Exception as error:
        remedy = f"pip install '{PACKAGES[options.package]}' {TESTED_TORCH}"
        cause = f"{type(error).__name__}: {error}"
        raise xp.StateError(f"converting {options.model} needs `{remedy}` ({cause})") from error
    is_data = options.package == "deepmd" and options.model.endswith((".yaml", ".yml", ".dp"))
    if os.path.isfile(options.model) and not is_data:
        print(f"Loading {options.model} with PyTorch, which can run code in it.", file=sys.stderr)
    try:
        model = adapter.load(options.model, options.dtype, options.head)
    except xp.Error:
        raise
    except Exception as error:
        cause = f"{type(error).__name__}: {error}"
        raise xp.ArgumentError(f"{options.package} cannot load {options.model}: {cause}") from error
    potential: xp.Potential = model.converted()
    return potential


def needs_its_package(options: argparse.Namespace) -> bool:
    """xp reads the YAML of DeePMD-kit's older models itself, and its own files."""
    is_a_name = options.model.startswith("DPA") and not os.path.exists(options.model)
    is_for_pytorch = options.model.endswith((".pt", ".pth", ".pte", ".pt2", ".dp"))
    return options.package != "deepmd" or is_a_name or is_for_pytorch


def converted(options: argparse.Namespace) -> xp.Potential:
    if needs_its_package(options):
        return through_pytorch(options)
    try:
        return xp.Potential.load(options.model, dtype=options.dtype, backend=options.backend)
    except xp.ArgumentError as own_refusal:
        # DeePMD-kit can help with a sound model that has more than xp's reader implements.
        if options.backend is not None or "implemented" not in str(own_refusal):
            raise
        try:
            return through_pytorch(options)
        except xp.Error as error:
            raise xp.ArgumentError(f"{own_refusal}\nThrough DeePMD-kit: {error}") from error


def parse_options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m xp_kokkos.convert", description=__doc__, epilog=WARNING
    )
    add = parser.add_argument
    add("package", choices=PACKAGES, help="where the model comes from")
    add("model", help="a file, or the name of one of the package's pretrained models")
    add("output", help="the file to write, such as model.xp")
    add("--head", help="which one, if the model has several heads or modalities")
    precision = parser.add_mutually_exclusive_group()
    for dtype in (xp.float32, xp.float64):
        precision.add_argument(
            f"--{dtype.name}",
            action="store_const",
            const=dtype,
            dest="dtype",
            help=f"run the networks in {dtype.name}",
        )
    add(
        "--backend",
        choices=["pt", "pt_expt", "tf"],
        help="for deepmd's YAML, whose results are wanted",
    )
    add("--tables", action="store_true", help="tabulate what depends on the distance alone")
    add("--table-tolerance", type=float, metavar="E", help="default: 1e-6, or 1e-5 in float32")
    add("--table-shortest", type=float, metavar="R", help="where the tables start; default: 0.5")
    options = parser.parse_args(arguments)
    if not options.tables and (options.table_tolerance, options.table_shortest) != (None, None):
        parser.error("--table-tolerance and --table-shortest need --tables")
    if options.backend is not None and needs_its_package(options):
        parser.error("--backend is for deepmd's YAML")
    if options.head is not None and not needs_its_package(options):
        parser.error("--head is for a checkpoint, and this file holds one model")
    if not options.output or os.path.isdir(options.output):
        parser.error(f"the output must name a file, and '{options.output}' does not")
    if not os.path.isdir(os.path.dirname(options.output) or "."):
        parser.error(f"the folder of {options.output} does not exist")
    paths = (options.model, options.output)
    if all(map(os.path.exists, paths)) and os.path.samefile(*paths):
        parser.error(f"the output would overwrite {options.model}")
    return options


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse_options(arguments)
    try:
        potential = converted(options)
        if options.tables:
            potential = potential.tabulated(
                tolerance=options.table_tolerance, shortest=options.table_shortest
            )
        potential.save(options.output)
    except xp.Error as error:
        print(f"xp_kokkos.convert: {error}", file=sys.stderr)
        return 1
    print(f"{options.output}: {potential.description}, for {' '.join(potential.elements)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
