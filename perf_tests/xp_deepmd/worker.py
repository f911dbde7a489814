"""The jobs that need DeePMD-kit: python -m xp_deepmd.worker JOB ARGUMENTS_AS_JSON ANSWER_FILE."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import deepmd
import torch

from xp_deepmd import torch_peer
from xp_deepmd.random_model import random_model, write_yaml
from xp_deepmd.settings import Settings
from xp_deepmd.water import Repeat, read_data_file, read_frames


def write_model(settings: Settings, path: str) -> str:
    write_yaml(random_model(settings), settings, Path(path))
    return f"DeePMD-kit {deepmd.__version__} on PyTorch {torch.__version__}"


def write_and_evaluate(settings: Settings, path: str, water: str, most: int) -> dict[str, Any]:
    model = random_model(settings)
    write_yaml(model, settings, Path(path))
    frames = [torch_peer.evaluate(model, frame) for frame in read_frames(Path(water), most)]
    return {name: [frame[name].tolist() for frame in frames] for name in torch_peer.RESULTS}


def time_form(
    settings: Settings, form: str, water: str, sizes: list[tuple[Repeat, int]]
) -> list[dict[str, float]] | str:
    """A result for each repeat and block size, or the reason why there is none."""
    model = random_model(settings)
    frame = read_data_file(Path(water))
    try:
        runnable = torch_peer.in_form(model, form)
    except torch_peer.UnavailableError as reason:
        return str(reason)
    return [
        torch_peer.measure(runnable, torch_peer.blocks(model, frame.repeated(repeat), block))
        for repeat, block in sizes
    ]


JOBS: dict[str, Callable[..., object]] = {
    "write_model": write_model,
    "write_and_evaluate": write_and_evaluate,
    "time_form": time_form,
}

if __name__ == "__main__":
    job, arguments, answer = sys.argv[1:]
    Path(answer).write_text(json.dumps(JOBS[job](**json.loads(arguments))))
