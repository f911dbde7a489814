import functools
import math

import pytest
import torch
import torch.nn.functional as F
from operator_cases import CASES
from reference import assert_converts, summed
from xp_kokkos._torch import operators

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

WEIGHTS = torch.arange(1.0, 17.0, dtype=torch.float64).square().sin().view(4, 4)
SHARED = {
    "torch": torch,
    "F": F,
    "math": math,
    "without_gradients": lambda function, *arguments: torch.no_grad()(function)(*arguments),
    "w": WEIGHTS,
    "b": WEIGHTS[1] + WEIGHTS[2],
    "c": torch.tensor([3, 1, 2]),
}


def names_for(t, i, j, v):
    r, x, y = v.norm(dim=1), (v @ WEIGHTS[:3]).sin(), (v @ WEIGHTS[1:] + 1).sin()
    m = v[:, None] * x[:, 1:, None] / 9 + torch.eye(3)
    h = summed(x, i, t) / 4 + WEIGHTS[t]
    arrays = {"t": t, "i": i, "j": j, "v": v, "r": r, "x": x, "y": y, "m": m, "h": h}
    arrays |= {"p": (x + y).sigmoid(), "z": x - x.detach(), "k": t[j], "n": len(t), "e": len(i)}
    return SHARED | arrays | {"ix": i[:, None].expand(-1, 4), "near": r < 2.2, "none": r < 0}


def cases_of(group):
    lines = filter(None, map(str.strip, CASES[group].splitlines()))
    return [case for line in lines for case in ([line] if line[:4] == "u = " else line.split("; "))]


def energy_of(cases):
    """Each element of each result counts, with a weight of its own."""
    sources = ["{}\nresult = {}".format(*case.rpartition("; ")[::2]) for case in cases]
    compiled = [compile(source, case, "exec") for source, case in zip(sources, cases, strict=True)]

    def energy(*arguments):
        names = names_for(*arguments)
        total = 0
        for code in compiled:
            exec(code, names)
            result = names["result"]
            for part in result if isinstance(result, tuple | list) else [result]:
                flat = part.flatten().double()
                total = total + (flat + torch.arange(len(flat))).sin().sum()
        return total * names["h"][:, 0]

    return energy


def fault_in(cases):
    try:
        assert_converts(energy_of(cases), canonical=True)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return None


class WatchedTable(dict):
    def __init__(self, table):
        super().__init__(table)
        self.used = set()

    def get(self, key):
        self.used.add(key)
        return super().get(key)


@functools.cache
def outcome_of(group):
    """Returns the group's fault, if any, and the keys that were looked up in the table."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(operators, "TABLE", table := WatchedTable(operators.TABLE))
        return fault_in(cases_of(group)), table.used


@pytest.mark.parametrize("group", CASES)
def test_operators_agree_with_pytorch(group):
    if fault := outcome_of(group)[0]:
        singly = [f"{case}\n    {each}" for case in cases_of(group) if (each := fault_in([case]))]
        pytest.fail("\n".join(singly) or fault, pytrace=False)


def test_every_rule_is_exercised():
    used = set().union(*(outcome_of(group)[1] for group in CASES))
    assert not (unused := operators.TABLE.keys() - used), " ".join(sorted(unused))
