"""Lets inspect.signature read the compiled functions."""

import ast
import re
from inspect import Parameter, Signature
from typing import Any

from xp_kokkos import _core


def _signature(function: Any) -> Signature:
    # In nanobind's text, \0 stands for the first default value.
    text, _, defaults = function.__nb_signature__[0]
    definition = ast.parse(re.sub(r"\\=?(\d+)", r"\1", text) + ": ...").body[0]
    assert isinstance(definition, ast.FunctionDef)
    given = definition.args
    positional = [*given.posonlyargs, *given.args]
    numbered: dict[ast.arg, Any] = dict(zip(positional[::-1], given.defaults[::-1], strict=False))
    numbered.update(zip(given.kwonlyargs, given.kw_defaults, strict=True))
    kinds = (
        (given.posonlyargs, Parameter.POSITIONAL_ONLY),
        (given.args, Parameter.POSITIONAL_OR_KEYWORD),
        ([given.vararg] if given.vararg else [], Parameter.VAR_POSITIONAL),
        (given.kwonlyargs, Parameter.KEYWORD_ONLY),
    )
    return Signature(
        [
            Parameter(
                argument.arg,
                kind,
                default=defaults[numbered[argument].value]
                if numbered.get(argument)
                else Parameter.empty,
            )
            for arguments, kind in kinds
            for argument in arguments
        ]
    )


def install() -> None:
    _core._give_functions(_core.add, "__signature__", property(_signature))
