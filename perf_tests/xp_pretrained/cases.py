"""The potentials that are compared, and what xp aims for on each."""

from dataclasses import dataclass

Repeat = tuple[int, int, int]


@dataclass(frozen=True)
class Case:
    title: str
    package: str
    structure: str
    # The times are taken at these sizes, and a peer's memory from their difference.
    repeats: tuple[Repeat, Repeat]
    # xp's memory is taken from the difference between the second of those and this.
    large_repeat: Repeat
    speedup: float
    compiled_forms: tuple[str, ...] = ("torch.compile",)
    checked_in: str = "float64"
    force_tolerance: float = 1e-9
    # xp's memory is bounded by a part of the peer's for each atom, or in all at the large size.
    memory_share: float | None = None
    most_bytes: float | None = None


_SILICON = ("silicon", ((2, 2, 2), (4, 4, 4)))
_WATER = ("water", ((1, 1, 1), (2, 2, 1)))
CASES = {
    "sevennet": Case(
        "SevenNet-0",
        "sevennet",
        *_SILICON,
        large_repeat=(16, 16, 16),
        speedup=5,
        checked_in="float32",
        force_tolerance=1e-4,
        most_bytes=2e9,
    ),
    "mace": Case("MACE", "mace", *_SILICON, (8, 8, 8), speedup=4, memory_share=1 / 20),
    # AOTInductor fails on DPA-4 with vector code, and is slower than eager without it.
    "dpa4": Case("DPA-4", "deepmd", *_WATER, (3, 3, 3), speedup=2, memory_share=1 / 10),
    "dpa4c": Case(
        "DPA4C",
        "deepmd",
        *_WATER,
        (4, 4, 4),
        speedup=2,
        memory_share=1 / 10,
        compiled_forms=("torch.compile", "AOTInductor"),
    ),
}
