"""Compares a converted potential with its model, on structures of several sizes."""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn.modules.module import register_module_forward_pre_hook

import xp_kokkos as xp
from xp_kokkos._torch.refusals import CALL, refusal
from xp_kokkos._torch.twins import twin_of
from xp_kokkos._torch.values import TORCH_DTYPES

Energy = Callable[..., Any]

# Atoms lie on a shaken lattice with one of these spacings, as a part of the cutoff.
_SPACING, _CLOSE, _APART = 0.48, 0.22, 2.0
# A difference may be this part of the largest force, by whether any work is in float32. Some
# of PyTorch's derivatives, such as CELU's, round their constants to float32 in either case.
_FORCE_TOLERANCE = {True: 1e-3, False: 1e-6}
# An energy may have a large offset, whose rounding adds this part of it.
_OFFSET_TOLERANCE = {True: 1e-5, False: 1e-12}
# A result that changes when the vectors move by this part of themselves is only noise.
_ROUNDING = {True: 2e-7, False: 1e-15}
_NEGLIGIBLE = 1e-12
_MOST_ATOMS = 125


@dataclass
class Structure:
    name: str
    types: Any
    positions: Any
    cell: Any
    parameters: dict[str, Any]
    # A sound model may fail on such a structure, as by dividing by a count of 0.
    is_extreme: bool


@dataclass
class Result:
    energies: Any
    forces: Any
    steepest_edge: float = 0

    def differences(self, other: "Result") -> tuple[float, float]:
        return _largest(self.energies - other.energies), _largest(self.forces - other.forces)


def _structures(settings: xp.Potential) -> Iterator[Structure]:
    """The largest have every element, up to a limit. The pair has as many edges as atoms."""
    generator = torch.Generator().manual_seed(0)
    elements = len(settings.elements)

    def uniform(*shape: int) -> Any:
        return torch.rand(shape, generator=generator, dtype=torch.float64)

    def lattice(
        name: str, counts: tuple[int, int, int], spacing: float, is_periodic: bool = False
    ) -> Structure:
        sites = torch.cartesian_prod(*(torch.arange(n, dtype=torch.float64) for n in counts))
        axes = spacing * settings.cutoff * (torch.eye(3, dtype=torch.float64) + 0.1 * uniform(3, 3))
        atoms = len(sites)
        shapes = {
            "frame_parameters": (settings.frame_parameters,),
            "atom_parameters": (atoms, settings.atom_parameters),
        }
        return Structure(
            f"{name} ({atoms} atom{'s' * (atoms > 1)})",
            torch.randperm(math.ceil(atoms / elements) * elements, generator=generator)[:atoms]
            % elements,
            (sites + 0.3 * uniform(atoms, 3)) @ axes,
            torch.tensor(counts)[:, None] * axes if is_periodic else None,
            {key: 0.5 + uniform(*shape) for key, shape in shapes.items() if shape[-1] > 0},
            is_extreme=atoms <= 2 or spacing != _SPACING,
        )

    side = max(3, math.ceil(min(elements, _MOST_ATOMS) ** (1 / 3) - 1e-9))
    yield lattice("a cluster", (side, side, side), _SPACING)
    yield lattice("a small periodic cell", (1, 2, 3), _SPACING, is_periodic=True)
    yield lattice("a squeezed chain", (3, 1, 1), _CLOSE)
    yield lattice("a pair", (2, 1, 1), _SPACING)
    yield lattice("a primitive cell", (1, 1, 1), _SPACING, is_periodic=True)
    yield lattice("a gas without edges", (side, side, side), _APART)
    yield lattice("a lone atom", (1, 1, 1), _SPACING)


def _cell_of(structure: Structure) -> Any:
    return None if structure.cell is None else structure.cell.tolist()


def _largest(tensor: Any) -> float:
    return float(tensor.abs().max())


def _refuse_training(module: Any, _: Any) -> None:
    """To run such a layer would change the statistics that the model has learnt."""
    if getattr(module, "running_mean", None) is not None and module.training:
        cause = f"{type(module).__name__} updates its statistics; is the model in eval() mode?"
        raise refusal(xp.ArgumentError, cause)


class Reference:
    """What PyTorch gives on each structure."""

    def __init__(self, energy: Energy, settings: xp.Potential, canonical: bool) -> None:
        self._energy, self._settings, self._canonical = energy, settings, canonical
        structures = list(_structures(settings))
        # The twin first meets another structure, which shows whether the first call leaves a mark.
        twin = twin_of(energy)
        self._expected = [(each, self._if_any(each)) for each in structures]
        self._of_twin = self._again(structures[1], twin) and self._again(structures[0], twin)

    def _if_any(self, structure: Structure) -> Result | None:
        try:
            return self._evaluated(structure, self._energy)
        except Exception as error:
            if structure.is_extreme:
                return None
            if isinstance(error, xp.Error):
                raise
            cause = f"in PyTorch, with {self._settings.dtype.name} vectors, the model fails on "
            cause += f"{structure.name}: {type(error).__name__}: {error}"
            raise refusal(xp.ArgumentError, cause, error) from error

    def _again(self, structure: Structure, energy: Energy, shake: float = 0) -> Result | None:
        with contextlib.suppress(Exception):
            return self._evaluated(structure, energy, shake)
        return None

    def _evaluated(self, structure: Structure, energy: Energy, shake: float = 0) -> Result:
        graph = xp.NeighbourGraph.from_positions(
            xp.from_torch(structure.positions),
            self._settings.cutoff,
            cell=_cell_of(structure),
            canonical=self._canonical,
        )
        centres, neighbours = (_tensor(each).long() for each in (graph.centres, graph.neighbours))
        dtype, vectors = TORCH_DTYPES[self._settings.dtype], _tensor(graph.vectors)
        noise = torch.arange(vectors.numel(), dtype=torch.float64).square().sin().view(-1, 3)
        vectors = (vectors * (1 + shake * noise)).to(dtype).requires_grad_()
        inputs = [structure.types, centres, neighbours, vectors]
        inputs += [each.to(dtype) for each in structure.parameters.values()]
        with register_module_forward_pre_hook(_refuse_training):
            # The model may write into its arguments.
            energies = energy(*(each.clone() for each in inputs))
            _require_energies(energies, len(structure.types))
            gradients = torch.zeros_like(vectors)
            if energies.requires_grad:
                (gradients,) = torch.autograd.grad(energies.sum(), vectors, materialize_grads=True)
        forces = torch.zeros_like(structure.positions).index_add(0, centres, gradients.double())
        forces = forces.index_add(0, neighbours, -gradients.double())
        if not (energies.isfinite().all() and forces.isfinite().all()):
            raise xp.ArgumentError(
                f"{CALL}: in PyTorch, the model's energies or forces are not finite on "
                f"{structure.name}, so a conversion cannot be checked"
            )
        return Result(
            energies.detach().double(), forces, _largest(gradients) if len(centres) else 0
        )

    def check(self, potential: xp.Potential, has_float32: bool) -> None:
        """Prints the differences, and raises an error if one is more than rounding."""
        usual = max(_largest(r.forces) for each, r in self._expected if r and not each.is_extreme)

        def agree(found: Result | None, expected: Result) -> bool:
            if found is None:
                return False
            energy, force = found.differences(expected)
            offset = _OFFSET_TOLERANCE[has_float32] * _largest(expected.energies)
            allowed = _FORCE_TOLERANCE[has_float32] * max(usual, _largest(expected.forces))
            allowed += _NEGLIGIBLE
            # Forces that nearly cancel still carry the rounding of their terms and the energies.
            rounding = _OFFSET_TOLERANCE[has_float32] * expected.steepest_edge + 1e-3 * offset
            return force <= allowed + rounding and energy <= allowed + offset

        first, at_first = self._expected[0]
        if at_first and not agree(self._again(first, self._energy), at_first):
            raise xp.StateError(
                f"{CALL}: in PyTorch, two calls of the model differ on {first.name}. It keeps "
                "state between calls, or draws random numbers"
            )
        if at_first and self._of_twin and not agree(self._of_twin, at_first):
            raise xp.StateError(
                f"{CALL}: in PyTorch, the result on {first.name} depends on which structure the "
                "model meets first, so a conversion would freeze a size or a value. Call the model "
                "on a structure of your own before you convert it"
            )
        print(f"Largest differences from PyTorch, whose largest force is {usual:.3g} eV/A:")
        faults = []
        for structure, expected in self._expected:
            if expected is None:
                print(f"  {structure.name}: not checked, since PyTorch gives no result")
                continue
            found = _predicted(potential, structure)
            energy, force = found.differences(expected)
            line = f"{structure.name}: energies {energy:.1e} eV, forces {force:.1e} eV/A"
            if (steepest := _largest(expected.forces)) > 10 * usual:
                line += f" of {steepest:.3g}"
            if not agree(found, expected):
                shaken = self._again(structure, self._energy, _ROUNDING[has_float32])
                if structure is not first and not agree(shaken, expected):
                    line += "; not checked, since rounding decides PyTorch's result"
                else:
                    faults.append(line)
            print(f"  {line}")
        if faults:
            raise xp.ArgumentError(
                f"{CALL}: the converted potential differs from PyTorch, on {'; on '.join(faults)}. "
                "The model may treat the smallest structures apart, keep state between calls, or "
                "have a backward pass that is not the derivative of its forward pass"
            )


def _predicted(potential: xp.Potential, structure: Structure) -> Result:
    parameters: Any = {key: xp.from_torch(each) for key, each in structure.parameters.items()}
    try:
        found = potential(
            xp.from_torch(structure.types),
            xp.from_torch(structure.positions),
            cell=_cell_of(structure),
            **parameters,
        )
    except xp.Error as error:
        cause = f"the converted potential fails on {structure.name}, where PyTorch does not"
        raise xp.ArgumentError(f"{CALL}: {cause}: {error}") from error
    return Result(_tensor(found.energies), _tensor(found.forces))


def _tensor(array: xp.Array) -> Any:
    return torch.from_dlpack(xp.asarray(array.to_device("cpu"), copy=True))


def _require_energies(energies: Any, atoms: int) -> None:
    if not isinstance(energies, torch.Tensor) or not energies.is_floating_point():
        found = energies.dtype if isinstance(energies, torch.Tensor) else type(energies).__name__
        raise xp.DTypeError(f"{CALL}: the function must return a tensor of floats, not {found}")
    if energies.shape != (atoms,):
        raise xp.ShapeError(
            f"{CALL}: the function must return one energy for each atom, in the shape (atoms,), "
            f"but for {atoms} atoms it returns the shape {tuple(energies.shape)}"
        )
