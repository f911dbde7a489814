"""Errors that name the lines of the model at which a conversion stops."""

import contextlib
import itertools
import os
import sys
import traceback
from types import FrameType

import torch

import xp_kokkos as xp

CALL = "xp.Potential.from_torch"
_CONVERTER = os.path.dirname(__file__) + os.sep
_NOT_THE_MODEL = (_CONVERTER, os.path.dirname(torch.__file__) + os.sep, contextlib.__file__)


class UnsupportedError(Exception):
    """An operator's rule raises this for arguments that it has no form for."""


def is_in_model(frame: FrameType) -> bool:
    return not frame.f_code.co_filename.startswith(_NOT_THE_MODEL)


def refusal(kind: type[xp.Error], cause: str, error: BaseException | None = None) -> xp.Error:
    """Lists the model's calls as a traceback does, from that of `error` or else from the stack."""
    if error:
        frames = list(traceback.walk_tb(error.__traceback__))
    else:
        frames = list(traceback.walk_stack(sys._getframe()))[::-1]
    inside = itertools.dropwhile(
        lambda at: not at[0].f_code.co_filename.startswith(_CONVERTER), frames
    )
    lines, in_script = [], ""
    for frame, line in inside:
        file = frame.f_code.co_filename
        if is_in_model(frame):
            lines += traceback.format_list(
                [traceback.FrameSummary(file, line, frame.f_code.co_name)]
            )
        # The interpreter of TorchScript holds the node that it is at under this name.
        elif file.startswith(_CONVERTER) and "script_node" in frame.f_locals:
            in_script = frame.f_locals["script_node"].sourceRange()
    return kind(f"{CALL}: {cause}\n{''.join(lines)}{in_script}".rstrip())
