"""Small potentials of the usual families, each written as its users would write it."""

import math

import torch
import torch.nn.functional as F
from reference import CUTOFF, ELEMENTS, summed
from torch import nn

WIDTH, BASIS = 8, 5


def network(inputs, outputs, activation=nn.SiLU):
    return nn.Sequential(nn.Linear(inputs, WIDTH), activation(), nn.Linear(WIDTH, outputs))


def envelope(r):
    return 0.5 * (torch.cos(math.pi * r / CUTOFF) + 1) * (r < CUTOFF).float()


def bessel(r):
    orders = torch.arange(1, BASIS + 1, dtype=r.dtype, device=r.device)
    return torch.sin(orders * math.pi * r.unsqueeze(-1) / CUTOFF) / r.unsqueeze(-1)


def triplets(centres, atoms):
    """Returns every ordered pair of different edges that share a centre."""
    counts = torch.bincount(centres, minlength=atoms)
    starts = torch.cumsum(counts, 0) - counts
    partners = counts[centres]
    first = torch.repeat_interleave(torch.arange(len(centres)), partners)
    offsets = torch.cat([partners.new_zeros(1), partners.cumsum(0)])[:-1]
    second = torch.arange(len(first)) - offsets[first] + starts[centres[first]]
    return first[first != second], second[first != second]


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(len(ELEMENTS), WIDTH)
        self.readout = network(WIDTH, 1)


class SchNet(Model):
    def __init__(self):
        super().__init__()
        self.register_buffer("means", torch.linspace(0, CUTOFF, BASIS))
        self.filters = nn.ModuleList(network(BASIS, WIDTH, nn.Softplus) for _ in range(2))
        self.update = nn.Linear(WIDTH, WIDTH)

    def forward(self, types, centres, neighbours, vectors):
        r = torch.norm(vectors, dim=1)
        basis = torch.exp(-2 * torch.pow(r.view(-1, 1) - self.means.view(1, -1), 2))
        h = self.embedding(types)
        for layer in self.filters:
            messages = h[neighbours] * layer(basis) * envelope(r)[:, None]
            total = torch.zeros(len(h), WIDTH, dtype=h.dtype).index_add_(0, centres, messages)
            h = h + F.softplus(self.update(total)) - math.log(2)
        return self.readout(h).squeeze(-1)


class PaiNN(Model):
    def __init__(self):
        super().__init__()
        self.filter, self.context = nn.Linear(BASIS, 3 * WIDTH), network(WIDTH, 3 * WIDTH)
        self.mix, self.gates = nn.Linear(WIDTH, 2 * WIDTH, False), network(2 * WIDTH, 3 * WIDTH)

    def forward(self, types, centres, neighbours, vectors):
        r = torch.linalg.norm(vectors, dim=-1)
        filters = self.filter(bessel(r)) * envelope(r)[..., None]
        s = self.embedding(types)
        v = torch.zeros((s.shape[0], 3, WIDTH), dtype=s.dtype, device=s.device)
        for _ in range(2):
            ds, along, kept = torch.split(self.context(s)[neighbours] * filters, WIDTH, dim=-1)
            dv = along[:, None] * F.normalize(vectors)[..., None] + kept[:, None] * v[neighbours]
            s, v = s + summed(ds, centres, types), v + summed(dv, centres, types)
            a, b = self.mix(v).chunk(2, dim=-1)
            lengths = torch.sqrt((a**2).sum(1) + 1e-4)
            ds, dv, dsv = self.gates(torch.cat([s, lengths], -1)).chunk(3, -1)
            s, v = s + ds + dsv * (a * b).sum(1), v + dv.unsqueeze(1) * b
        return self.readout(s).squeeze()


class Convolution(Model):
    """It has e3nn's default settings, with which the products are TorchScript."""

    def __init__(self):
        from e3nn import nn as equivariant
        from e3nn import o3

        super().__init__()
        self.harmonics = o3.SphericalHarmonics(o3.Irreps.spherical_harmonics(2), True, "component")
        self.gate = equivariant.Gate("2x0e", [F.silu], "2x0e", [torch.sigmoid], "1x1o + 1x2e")
        self.product = o3.FullyConnectedTensorProduct(
            f"{WIDTH}x0e", self.harmonics.irreps_out, self.gate.irreps_in, shared_weights=False
        )
        self.radial = equivariant.FullyConnectedNet([BASIS, 4, self.product.weight_numel], F.silu)
        self.square = o3.FullyConnectedTensorProduct(*[self.gate.irreps_out] * 2, "4x0e")
        self.linear = o3.Linear("4x0e", f"{WIDTH}x0e")

    def forward(self, types, centres, neighbours, vectors):
        r = vectors.norm(dim=1)
        weights = self.radial(bessel(r) * envelope(r)[:, None])
        messages = self.product(self.embedding(types)[neighbours], self.harmonics(vectors), weights)
        h = self.gate(summed(messages, centres, types))
        return self.readout(self.linear(self.square(h, h)))[:, 0]


class EdgeAttention(Model):
    def __init__(self):
        super().__init__()
        self.project, self.bias = nn.Linear(WIDTH, 3 * WIDTH), network(BASIS, 2, nn.GELU)
        self.norm = nn.LayerNorm(WIDTH)

    def forward(self, types, centres, neighbours, vectors):
        h, r = self.embedding(types), vectors.norm(dim=-1)
        q, k, v = self.project(self.norm(h)).view(len(h), 3, 2, WIDTH // 2).unbind(1)
        logits = torch.einsum("ehd,ehd->eh", q[centres], k[neighbours]) + self.bias(bessel(r))
        index = centres.unsqueeze(-1).expand_as(logits)
        largest = logits.new_full((len(h), 2), -math.inf)
        largest = largest.scatter_reduce(0, index, logits.detach(), "amax", include_self=False)
        weights = (logits - largest.gather(0, index)).exp() * envelope(r)[:, None]
        weights = weights / (torch.zeros_like(largest).scatter_add_(0, index, weights)[centres] + 1)
        h = h + summed(weights[..., None] * v[neighbours], centres, types).flatten(1)
        return self.readout(self.norm(h)).view(-1)


class SymmetryFunctions(nn.Module):
    """As in ANI, it sums over triplets, and has a network for each element."""

    def __init__(self):
        super().__init__()
        self.networks = nn.ModuleList(network(4 * BASIS, 1, lambda: nn.CELU(0.5)) for _ in ELEMENTS)

    def forward(self, types, centres, neighbours, vectors):
        r, atoms = vectors.norm(2, -1), types.shape[0]
        radial = r.new_zeros(atoms * len(ELEMENTS), BASIS)
        slots = centres * len(ELEMENTS) + types[neighbours]
        radial.index_add_(0, slots, bessel(r) * envelope(r)[:, None])
        near = (r <= 2.4).nonzero().flatten()
        centres, vectors, r = centres[near], vectors.index_select(0, near), r[near]
        a, b = triplets(centres, atoms)
        angles = torch.acos(0.95 * F.cosine_similarity(vectors[a], vectors[b]))
        terms = ((1 + torch.cos(angles[:, None] - torch.arange(BASIS))) / 2) ** 8
        angular = summed(terms * (envelope(r[a]) * envelope(r[b]))[:, None], centres[a], types)
        features = torch.cat([radial.reshape(atoms, -1), angular], dim=-1)
        energies = r.new_zeros(atoms)
        for element, own in enumerate(self.networks):
            energies[types == element] = own(features[types == element]).flatten()
        return energies


class TensorNet(Model):
    def __init__(self):
        super().__init__()
        self.radial, self.norm = nn.Linear(BASIS, 3 * WIDTH), nn.RMSNorm(WIDTH, 1e-3)

    def forward(self, types, centres, neighbours, vectors):
        r = vectors.norm(dim=1)
        x, y, z = (unit := vectors / r[:, None]).T
        zero, eye = torch.zeros(len(r), dtype=r.dtype), torch.eye(3, dtype=r.dtype)
        skew = torch.stack([zero, -z, y, z, zero, -x, -y, x, zero], dim=1).view(-1, 3, 3)
        outer = torch.matmul(unit.unsqueeze(-1), unit.unsqueeze(-2))
        traceless = outer - outer.diagonal(dim1=-2, dim2=-1).mean(-1)[..., None, None] * eye
        weights = self.radial(bessel(r)).reshape(-1, WIDTH, 3, 1, 1)
        weights = (
            weights
            * (envelope(r)[:, None] * self.embedding(types)[neighbours])[..., None, None, None]
        )
        parts = torch.stack([eye.expand_as(skew), skew, traceless], 1)[:, None]
        tensors = summed((weights * parts).sum(2), centres, types)
        tensors = tensors + torch.matrix_power(tensors, 2) @ tensors.transpose(-2, -1)
        return self.readout(self.norm((tensors**2).sum((-2, -1)))).flatten()


class GatedGraph(Model):
    """As in CHGNet and ORB, it updates its edges, and has PyTorch's stock layers."""

    def __init__(self):
        super().__init__()
        self.edges, self.message = nn.Linear(BASIS, WIDTH), nn.Linear(3 * WIDTH, 2 * WIDTH)
        self.norms = nn.Sequential(nn.BatchNorm1d(WIDTH), nn.Dropout(), nn.GroupNorm(2, WIDTH))
        self.norms[0].running_mean.normal_()
        self.cell, self.memory = nn.GRUCell(WIDTH, WIDTH), nn.LSTMCell(WIDTH, WIDTH)
        self.readout[0] = nn.utils.parametrizations.weight_norm(self.readout[0])

    def forward(self, types, centres, neighbours, vectors):
        r = vectors.square().sum(-1).sqrt()
        h, edges = self.embedding(types), self.edges(bessel(r))
        edges += F.glu(self.message(torch.cat([h[centres], h[neighbours], edges], dim=1)))
        counts = summed(torch.ones_like(r), centres, types).clamp_(min=1)
        total = summed(self.norms(edges) * envelope(r)[:, None], centres, types)
        h = self.memory(self.cell(total / counts[:, None], h))[0]
        return self.readout(h + h.mean(0, keepdim=True))[:, 0]


class Transformer(Model):
    """Each atom attends over a padded row of its edges, and then all atoms attend to each other."""

    SLOTS = 64

    def __init__(self):
        super().__init__()
        self.edges = nn.Linear(3, WIDTH)
        self.local = nn.TransformerEncoderLayer(
            WIDTH, 2, WIDTH, activation="gelu", batch_first=True
        )
        self.overall = nn.MultiheadAttention(WIDTH, 2)

    def forward(self, types, centres, neighbours, vectors):
        slots = 1 + torch.arange(len(centres)) - torch.searchsorted(centres, centres)
        rows = vectors.new_zeros(len(types), self.SLOTS, WIDTH)
        rows[:, 0] = self.embedding(types)
        rows[centres, slots] = self.edges(vectors)
        is_padding = torch.ones(rows.shape[:2], dtype=torch.bool)
        is_padding[:, 0] = False
        is_padding[centres, slots] = False
        h = self.local(rows, src_key_padding_mask=is_padding)[:, 0]
        return self.readout(h + self.overall(h, h, h)[0]).squeeze(1)


class Classical(nn.Module):
    """It has a spline of pairs, an embedding energy, a bond order and a damped Coulomb sum."""

    def __init__(self):
        super().__init__()
        self.register_buffer("knots", torch.linspace(0, CUTOFF, 9))
        self.cubics = nn.Parameter(torch.randn(len(ELEMENTS), len(ELEMENTS), 8, 4))
        self.charges = nn.Parameter(torch.randn(len(ELEMENTS)))

    def forward(self, types, centres, neighbours, vectors):
        r = torch.sqrt(torch.sum(vectors * vectors, dim=1))
        piece = (torch.bucketize(r.detach(), self.knots) - 1).clamp(0, len(self.knots) - 2)
        a, b, c, d = self.cubics[types[centres], types[neighbours], piece].unbind(-1)
        dr = r - self.knots[piece]
        pairs = a + dr * (b + dr * (c + dr * d))
        one, other = triplets(centres, len(types))
        cosines = (vectors[one] * vectors[other]).sum(-1) / (r[one] * r[other])
        zeta = torch.zeros_like(r).index_add(0, one, envelope(r[other]) * (cosines + 0.5) ** 2)
        pairs -= (1 + zeta) ** -0.5 * torch.exp(-r)
        q = self.charges[types]
        q = q - q.sum() / len(q)
        pairs += q[centres] * q[neighbours] * (torch.erfc(0.3 * r) / r - math.erfc(0.9) / CUTOFF)
        density = summed(envelope(r), centres, types)
        return summed(pairs / 2, centres, types) - torch.sqrt(density + 1e-3)


class Cube(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x)
        with torch.no_grad():
            return x.detach() ** 3

    @staticmethod
    def backward(context, gradient):
        return 3 * gradient * context.saved_tensors[0] ** 2
