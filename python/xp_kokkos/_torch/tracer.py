"""Runs a model on tensors that have no elements, and applies xp's call for each operator.

PyTorch gives each result's dtype and shape. Work on constants alone is done by PyTorch for real,
so a model may prepare its weights with any operator, and may branch on them.
"""

import warnings
from collections.abc import Callable
from typing import Any, NoReturn

import torch
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

import xp_kokkos as xp
from xp_kokkos._torch.decompositions import forms_of
from xp_kokkos._torch.operators import rule_for
from xp_kokkos._torch.outlines import Outlines
from xp_kokkos._torch.python_calls import (
    PythonCalls,
    in_custom_function,
    refusing_hashes,
    symbolic_len,
)
from xp_kokkos._torch.refusals import UnsupportedError, refusal
from xp_kokkos._torch.sizes import SYMBOLIC, Sizes, Trust, same_formula
from xp_kokkos._torch.sparse_factors import SparseFactors
from xp_kokkos._torch.table import Rule
from xp_kokkos._torch.torchscript import interpreting_torchscript
from xp_kokkos._torch.values import (
    TORCH_DTYPES,
    Detached,
    Stored,
    Values,
    View,
    cast,
    with_gradient_of,
    xp_dtype,
)

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]

# These give Python an element of a tensor.
_FREEZE_A_VALUE = {"item", "_local_scalar_dense", "is_nonzero", "equal", "allclose"}
# A program drops work that no result needs, so these leave no trace in it.
_ASSERTIONS = ("_assert", "sym_constrain_range", "_functional_assert")
# A dtype shows in the result, and the rest say only where and how it lies in memory.
_IGNORED_KEYWORDS = {
    *("dtype", "out_int32", "layout", "device", "pin_memory", "memory_format"),
    *("non_blocking", "implicit"),
}
_AUTOGRAD = (
    torch._C.DispatchKeySet(torch._C.DispatchKey.AutogradFunctionality)
    .add(torch._C.DispatchKey.AutogradOther)
    .add(torch._C.DispatchKey.ADInplaceOrView)
)


def _is_tensor(value: Any) -> bool:
    return isinstance(value, torch.Tensor)


def _reshaped(array: xp.Array, shape: tuple[Any, ...]) -> xp.Array:
    """Where the formulas differ, each run of the program checks that the sizes agree."""
    return array if same_formula(array.shape, shape) else xp.reshape(array, shape)


def _draws_numbers(operator: Any, arguments: Arguments, keywords: Keywords) -> bool:
    """PyTorch tags dropout and attention as random even where they drop nothing."""
    if torch.Tag.nondeterministic_seeded not in operator.tags:
        return False
    given = {each.name: each.default_value for each in operator._schema.arguments}
    given |= dict(zip(given, arguments, strict=False)) | keywords
    return all(given.get(switch) != 0 for switch in ("dropout_p", "train", "training"))


def _only_relabels(operator: Any, first: Any) -> bool:
    """A view rounds nothing, and nor does a cast of a mask or a count."""
    is_cast = operator.overloadpacket.__name__ in ("to", "_to_copy", "type_as")
    return not first.is_floating_point() if is_cast else bool(operator.is_view)


class Tracer(TorchDispatchMode):
    def __init__(self, energy: Callable[..., Any]) -> None:
        super().__init__()
        self.has_float32 = False
        self._energy = energy
        self._values = Values()
        self._factors = SparseFactors(self._values.is_constant)
        self._calls = PythonCalls(self._values, self._refuse_as_frozen)
        # This lists the operator that the model called, and those that it is being split into.
        self._operators: list[Any] = []
        self._first_refusal: xp.Error | None = None

    def traced(self, *inputs: xp.Array) -> xp.Array:
        """Takes the placeholders of a potential's capture, and returns its energies."""
        self._sizes = Sizes(inputs[0].shape[0], inputs[1].shape[0], self._refuse_as_frozen)
        self._outlines = Outlines(self._sizes)
        try:
            energies = self._run_model([self._tensor_for(each) for each in inputs])
        except Exception as error:
            if error is self._first_refusal:
                raise
            cause = f"the model fails on tensors of symbolic size: {type(error).__name__}: {error}"
            raise self._first_refusal or refusal(xp.StateError, cause, error) from error
        if self._first_refusal:
            raise self._first_refusal
        return _reshaped(self._in_xp(energies), inputs[0].shape)

    def _run_model(self, tensors: list[Any]) -> Any:
        with (
            symbolic_len(),
            refusing_hashes(self._refuse_as_frozen),
            interpreting_torchscript(lambda cause: self._refuse(xp.ArgumentError, cause)),
            # Without autograd, an operator such as einsum arrives here whole.
            torch._C._ExcludeDispatchKeyGuard(_AUTOGRAD),
            torch.backends.opt_einsum.flags(enabled=False),
            self._calls,
            self,
        ):
            return self._energy(*tensors)

    def _tensor_for(self, placeholder: xp.Array) -> Any:
        array = cast(placeholder, xp.int64) if placeholder.dtype == xp.int32 else placeholder
        tensor = self._outlines.new(array.shape, TORCH_DTYPES[array.dtype])
        self._values.note(tensor, Stored(array))
        return tensor

    def _refuse(self, kind: type[xp.Error], cause: str) -> NoReturn:
        """The first refusal stands, even if the model catches it."""
        if self._operators:
            called, reached = self._operators[0], self._operators[-1]
            through = f" (through {reached})" if reached != called else ""
            cause = f"the operator {called}{through} is refused: {cause}"
        self._first_refusal = self._first_refusal or refusal(kind, cause)
        raise self._first_refusal

    def _refuse_as_frozen(self, cause: str) -> NoReturn:
        self._refuse(xp.StateError, cause)

    def __torch_dispatch__(
        self, operator: Any, _: Any, arguments: Arguments = (), keywords: Keywords | None = None
    ) -> Any:
        keywords = keywords or {}
        is_random = _draws_numbers(operator, arguments, keywords)
        if not is_random and all(map(self._is_constant, tree_leaves((arguments, keywords)))):
            return self._computed(operator, *tree_map(self._sizes.in_xp, (arguments, keywords)))
        self._operators.append(operator)
        try:
            return self._dispatched(operator, arguments, keywords)
        except GuardOnDataDependentSymNode:
            self._refuse_as_frozen("it would freeze a size that depends on the data")
        except Exception as error:
            kind = xp.StateError if isinstance(error, xp.StateError) else xp.ArgumentError
            self._refuse(kind, str(error).split("\n")[0])
        finally:
            self._operators.pop()

    def _is_constant(self, value: Any) -> bool:
        if isinstance(value, (*SYMBOLIC, torch.SymBool)):
            return not value.node.expr.free_symbols
        return self._values.is_constant(value)

    def _computed(self, operator: Any, arguments: Arguments, keywords: Keywords) -> Any:
        result = operator(*arguments, **keywords)
        # This one only announces a tensor that has just been made from a list.
        is_fresh = operator is torch.ops.aten.lift_fresh.default
        operands = [] if is_fresh else tree_leaves((arguments, keywords))
        self._values.note_constants(tree_leaves(result), operands)
        self._factors.note(operator, arguments, result)
        return result

    def _dispatched(self, operator: Any, arguments: Arguments, keywords: Keywords) -> Any:
        name = operator.overloadpacket.__name__
        if name in _FREEZE_A_VALUE:
            self._refuse_as_frozen("it would freeze the value of a tensor")
        if name.startswith(_ASSERTIONS):
            if name.endswith("assert_async"):
                cause = "the converted potential does not check this assertion"
                warnings.warn(str(refusal(xp.Error, cause)), stacklevel=1)
            return None
        if torch.Tag.inplace_view in operator.tags and self._values.is_written(arguments[0]):
            return operator(*arguments, **keywords)
        if contraction := self._factors.reordered(operator, arguments):
            with self:
                return contraction()
        if rule := rule_for(operator):
            return self._applied(rule, operator, arguments, keywords)
        schema = operator._schema
        gives_tensors = schema.is_mutable or any("Tensor" in str(r.type) for r in schema.returns)
        if operator.namespace in ("aten", "prim") and not gives_tensors:
            # This asks about a tensor's type, such as its device.
            return operator(*arguments, **keywords)
        return self._decomposed(operator, arguments, keywords)

    def _decomposed(self, operator: Any, arguments: Arguments, keywords: Keywords) -> Any:
        trust = Trust.SIZES_DIFFER if operator.namespace == "aten" else Trust.NOTHING
        # A decomposition may lead back to its own operator.
        for form in forms_of(operator) if self._operators.count(operator) <= 2 else ():
            with self._sizes.trusting(trust), self:
                result = form(*arguments, **keywords)
            if result is not NotImplemented:
                return result
        if _draws_numbers(operator, arguments, keywords):
            raise UnsupportedError("it draws random numbers; is the model in eval() mode?")
        raise UnsupportedError("xp has no form for it")

    def _shape_of(self, tensor: Any) -> tuple[Any, ...]:
        return tuple(map(self._sizes.in_xp, tensor.shape))

    def _in_xp(self, value: Any) -> Any:
        if _is_tensor(value):
            return _reshaped(self._values.of(value).read(), self._shape_of(value))
        return self._sizes.in_xp(value)

    def _applied(self, rule: Rule, operator: Any, arguments: Arguments, keywords: Keywords) -> Any:
        """PyTorch goes first, since it may find that the sizes of two operands must be equal."""
        first = arguments[0] if arguments and _is_tensor(arguments[0]) else None
        is_reshaped = torch.Tag.inplace_view in operator.tags
        # An operator such as unsqueeze_ changes the shape of its operand.
        given = tree_map(self._in_xp, list(arguments)) if is_reshaped else None
        result, own = self._outlines.of_call(rule.stand_in or operator, arguments, keywords)
        if result is own and not operator._schema.is_mutable:
            return first
        given = given or tree_map(self._in_xp, list(arguments))
        options = {
            name: tree_map(self._in_xp, value)
            for name, value in keywords.items()
            if name not in _IGNORED_KEYWORDS
        }
        results = tree_leaves(result)
        if not _only_relabels(operator, first):
            self.has_float32 |= any(each.dtype == torch.float32 for each in results)
        function = rule.bound(arguments, results[0])
        is_stopped = self._calls.stops_gradients()

        def outcome(inputs: list[Any]) -> list[xp.Array]:
            found = function(*inputs, **options)
            arrays = [found] if _is_tensor(result) else found
            return [self._finished(*each) for each in zip(arrays, results, strict=True)]

        def view(place: int) -> Callable[[xp.Array], xp.Array]:
            return lambda base: outcome([_reshaped(base, given[0].shape), *given[1:]])[place]

        arrays = outcome(given)
        if operator._schema.is_mutable and not is_reshaped:
            # Autograd does not see such a write, so the tensor keeps the gradient that it had.
            array = with_gradient_of(given[0], arrays[0]) if is_stopped else arrays[0]
            self._values.write(first, array)
            return first
        is_detach = operator.overloadpacket.__name__.startswith("detach")
        is_stopped |= is_detach and not in_custom_function()
        tensors = []
        for place, (array, tensor) in enumerate(zip(arrays, results, strict=True)):
            is_view = own is not None and tensor.untyped_storage() is own.untyped_storage()
            tensors.append(self._outlines.matched(tensor, array.shape, is_view))
            if is_view:
                value = View(self._values.of(first), view(place), given[0], array)
                self._values.note(tensors[-1], Detached(value) if is_stopped else value)
            else:
                self._values.note(tensors[-1], Stored(xp.detach(array) if is_stopped else array))
        return tensors[0] if _is_tensor(result) else type(result)(tensors)

    def _finished(self, array: xp.Array, tensor: Any) -> xp.Array:
        """Gives an array the tensor's dtype, and compares their shapes."""
        pairs = list(zip(tensor.shape, array.shape, strict=False))
        if array.ndim != tensor.ndim or any(
            isinstance(theirs, int) and isinstance(ours, int) and theirs != ours
            for theirs, ours in pairs
        ):
            raise UnsupportedError(f"xp gives the shape {array.shape}, not {tuple(tensor.shape)}")
        # A slice such as x[:1] must broadcast, which only a fixed extent does.
        shape = tuple(1 if same_formula(theirs, 1) else ours for theirs, ours in pairs)
        return cast(_reshaped(array, shape), xp_dtype(tensor.dtype))
