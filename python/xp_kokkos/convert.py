"""Converts another package's model to a potential that xp loads at once."""

import argparse
import os
import sys
from collections.abc import Callable, Sequence

import xp_kokkos as xp


def from_deepmd(options: argparse.Namespace) -> xp.Potential:
    dtype = xp.float32 if options.float32 else None
    return xp.Potential.load(options.model, dtype=dtype, backend=options.backend)


ADAPTERS: dict[str, Callable[[argparse.Namespace], xp.Potential]] = {"deepmd": from_deepmd}


def parse_options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m xp_kokkos.convert", description=__doc__)
    add = parser.add_argument
    add("package", choices=ADAPTERS, help="where the model comes from")
    add("model", help="for deepmd, the YAML that 'dp convert-backend' writes")
    add("output", help="the file to write, such as model.xp")
    add("--float32", action="store_true", help="run the networks in float32")
    add("--backend", choices=["pt", "pt_expt", "tf"], help="whose results are wanted")
    add("--tables", action="store_true", help="tabulate what depends on the distance alone")
    add("--table-tolerance", type=float, metavar="E", help="default: 1e-6, or 1e-5 in float32")
    add("--table-shortest", type=float, metavar="R", help="where the tables start; default: 0.5")
    options = parser.parse_args(arguments)
    if not options.tables and (options.table_tolerance, options.table_shortest) != (None, None):
        parser.error("--table-tolerance and --table-shortest need --tables")
    paths = (options.model, options.output)
    if all(map(os.path.exists, paths)) and os.path.samefile(*paths):
        parser.error(f"the output would overwrite {options.model}")
    return options


def main(arguments: Sequence[str] | None = None) -> int:
    options = parse_options(arguments)
    try:
        potential = ADAPTERS[options.package](options)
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
