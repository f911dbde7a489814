"""PyTorch's differentiable ways between atoms and edges."""

from collections.abc import Callable, Sequence
from typing import Any

import torch

from xp_perf.peers.graph import Graph
from xp_perf.peers.problem import Problem
from xp_perf.peers.torch_peer import Tensor, tensor


class Edges:
    """The edges of consecutive atoms, with indices of one type."""

    def __init__(self, offsets: Tensor, columns: Tensor) -> None:
        self.offsets, self.columns = offsets, columns
        self.atoms = len(offsets) - 1
        self.rows = torch.repeat_interleave(offsets.diff())

    @classmethod
    def of(cls, problem: Problem, graph: Graph, dtype: str) -> "Edges":
        return cls(*(tensor(problem, x.astype(dtype)) for x in (graph.offsets, graph.columns)))

    def block(self, first: int, count: int) -> "Edges":
        offsets = self.offsets[first : first + count + 1]
        return Edges(offsets - offsets[0], self.columns[offsets[0] : offsets[-1]])

    def matrix(self, values: Tensor) -> Tensor:
        return torch.sparse_csr_tensor(self.offsets, self.columns, values, (self.atoms,) * 2)

    def scatter_add(self, values: Tensor) -> Tensor:
        return self._zeros(values).scatter_add_(0, broadcast(self.rows, values), values)

    def index_add(self, values: Tensor) -> Tensor:
        return self._zeros(values).index_add_(0, self.rows, values)

    def segment_reduce(self, values: Tensor, kind: str = "sum") -> Tensor:
        return torch.segment_reduce(values, kind, offsets=self.offsets, unsafe=True)

    def embedding_bag(self, weights: Tensor, x: Tensor) -> Tensor:
        return torch.nn.functional.embedding_bag(
            self.columns,
            x,
            self.offsets,
            mode="sum",
            per_sample_weights=weights,
            include_last_offset=True,
        )

    def _zeros(self, values: Tensor) -> Tensor:
        return values.new_zeros(self.atoms, *values.shape[1:])


def broadcast(index: Tensor, like: Tensor) -> Tensor:
    """Without a copy: gather and scatter_add_ have a fast path for an index with zero strides."""
    return index.view(-1, *[1] * (like.ndim - 1)).expand(-1, *like.shape[1:])


def gather(x: Tensor, index: Tensor) -> Tensor:
    return x.gather(0, broadcast(index, x))


def index_select(x: Tensor, index: Tensor) -> Tensor:
    return x.index_select(0, index)


def embedding(x: Tensor, index: Tensor) -> Tensor:
    return torch.nn.functional.embedding(index, x)


def with_backward(forward: Callable[..., Tensor], backward: Callable[..., Any]) -> Any:
    """An autograd function whose `backward` takes the cotangent and then the inputs."""

    def run(context: Any, *inputs: Tensor) -> Tensor:
        context.save_for_backward(*inputs)
        return forward(*inputs)

    def run_back(context: Any, cotangent: Tensor) -> Any:
        return backward(cotangent.contiguous(), *context.saved_tensors)

    # Built by a call, because a type check without PyTorch cannot see the base class.
    methods = {"forward": staticmethod(run), "backward": staticmethod(run_back)}
    function: Any = type("Custom", (torch.autograd.Function,), methods)
    return function.apply


def gradients(layer: Callable[..., Any], inputs: Sequence[Tensor], dy: Any) -> Sequence[Tensor]:
    """Forward, then backward."""
    leaves = [x.detach().requires_grad_() for x in inputs]
    with torch.enable_grad():
        result: Sequence[Tensor] = torch.autograd.grad(layer(*leaves), leaves, dy)
    return result
