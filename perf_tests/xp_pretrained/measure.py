"""Converts one model, and compares its results, times and memory with its package's."""

import sys
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from xp_perf.benchmarks import PerfError

from xp_pretrained.cases import CASES, Repeat
from xp_pretrained.processes import Runner, Worker

# The sides take turns, so that a change in the machine's speed reaches them all.
ROUNDS, SECONDS_OF_A_TURN = 5, 1.0
# TorchScript profiles its first call and optimises in its second.
WARM_UPS = 3


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@dataclass
class Timing:
    atoms: int
    xp: float
    products: float
    peers: dict[str, float]

    @property
    def compiled(self) -> float | None:
        return min((each for form, each in self.peers.items() if form != "eager"), default=None)

    @property
    def speedup(self) -> float:
        return min(self.peers.values()) / self.xp


@dataclass
class Memory:
    bytes_per_atom: float
    atoms: int
    peak_bytes: int


@dataclass
class Measured:
    """The errors are the largest differences, in eV/A and eV/A^3."""

    largest_force: float
    force_error: float
    stress_error: float
    timings: list[Timing] = field(default_factory=list)
    memory: dict[str, Memory] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)


class Comparison:
    def __init__(self, runner: Runner, name: str, folder: Path) -> None:
        self._runner, self._name, self._case, self._folder = runner, name, CASES[name], folder
        dtypes = {"float32", self._case.checked_in}
        self._files = {dtype: self._converted(dtype) for dtype in sorted(dtypes)}

    def _converted(self, dtype: str) -> dict[str, str]:
        progress(f"{self._case.title}: converting it in {dtype}")
        package, run = self._case.package, self._runner.module
        model = run(
            package, "xp_pretrained.worker", "make", package, self._name, dtype, self._folder
        )
        saved = str(self._folder / f"{self._name}-{dtype}.xp")
        run(package, "xp_kokkos.convert", package, model, saved)
        return {"xp": saved, package: model}

    def _start(self, stack: ExitStack, form: str, dtype: str, lean: bool = False) -> Worker:
        side = "xp" if form == "xp" else self._case.package
        model = self._files[dtype][side]
        return stack.enter_context(self._runner.worker(side, model, form, dtype, lean=lean))

    def checked(self) -> Measured:
        with ExitStack() as stack:
            workers = [self._start(stack, form, self._case.checked_in) for form in ("xp", "eager")]
            repeats = self._case.repeats[: 2 if self._case.checked_in == "float32" else 1]
            pairs = [[each.ask(self._case.structure, size) for each in workers] for size in repeats]
        errors = (
            max(abs(a - b) for x, y in pairs for a, b in zip(x[key], y[key], strict=True))
            for key in ("forces", "stress")
        )
        return Measured(max(abs(each) for _, y in pairs for each in y["forces"]), *errors)

    def add_timings(self, measured: Measured, compiles: bool) -> None:
        forms = ["xp", "eager", *(self._case.compiled_forms if compiles else ())]
        with ExitStack() as stack:
            workers = {form: self._start(stack, form, "float32") for form in forms}
            for repeat in self._case.repeats:
                progress(f"{self._case.title}: timing {' x '.join(map(str, repeat))} cells")
                self._warm_up(workers, repeat, measured.remarks)
                times: dict[str, list[float]] = {form: [] for form in workers}
                for _ in range(ROUNDS):
                    for form, worker in workers.items():
                        answer = worker.ask(self._case.structure, repeat, SECONDS_OF_A_TURN)
                        times[form] += answer["times"]
                answer = workers["xp"].ask(self._case.structure, repeat, times_products=True)
                medians = {form: median(each) for form, each in times.items()}
                ours = medians.pop("xp")
                measured.timings.append(Timing(answer["atoms"], ours, answer["products"], medians))

    def _warm_up(self, workers: dict[str, Worker], repeat: Repeat, remarks: list[str]) -> None:
        """A compiled form counts only if it runs, and gives the same forces."""
        expected = workers["xp"].ask(self._case.structure, repeat)["forces"]
        for form, worker in list(workers.items()):
            try:
                for _ in range(WARM_UPS):
                    forces = worker.ask(self._case.structure, repeat)["forces"]
                error = max(abs(a - b) for a, b in zip(forces, expected, strict=True))
                if not error <= 1e-3 * max(map(abs, expected)):
                    raise PerfError(f"its forces differ from xp's by {error:.1e} eV/A")
            except PerfError as failure:
                if form not in self._case.compiled_forms:
                    raise
                remarks.append(f"{form} is left out for {self._case.title}: {failure}")
                del workers[form]

    def add_memory(self, measured: Measured) -> None:
        progress(f"{self._case.title}: measuring the memory")
        sizes = {
            "eager": self._case.repeats,
            "xp": (self._case.repeats[1], self._case.large_repeat),
        }
        for form, repeats in sizes.items():
            answers = []
            for repeat in repeats:
                with ExitStack() as stack:
                    worker = self._start(stack, form, "float32", lean=True)
                    answers.append([worker.ask(self._case.structure, repeat) for _ in range(2)][-1])
            small, large = answers
            growth = (large["peak_bytes"] - small["peak_bytes"]) / (large["atoms"] - small["atoms"])
            measured.memory[form] = Memory(growth, large["atoms"], large["peak_bytes"])
