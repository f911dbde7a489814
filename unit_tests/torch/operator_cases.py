"""Uses of PyTorch's operators, in groups. Each expression is a case, except that a line which
starts by assigning to u is one case, whose result is its last expression.

    t, i, j, v   the arguments of the energy      n, e   the numbers of atoms and edges
    r (e)        the lengths                      x, y   (e, 4), of either sign
    p (e, 4)     between 0 and 1                  z      (e, 4) zeros that have a gradient
    m (e, 3, 3)  invertible                       h      (n, 4)
    k (e)        integers from 0 to 2             ix     i, expanded to (e, 4)
    near (e)     true for some edges              none   (e), true for none
    w (4, 4), b (4) and c (3), which indexes 4 columns, are constants.
"""

CASES = {
    "functions of one number": """
        x.abs(); p.acos(); (p + 1).acosh(); p.asin(); x.asinh(); x.atan(); p.atanh(); x.ceil()
        x.cos(); x.cosh(); x.erf(); x.erfc(); x.exp(); x.expm1(); x.exp2(); x.floor(); p.log()
        p.log10(); p.log1p(); p.log2(); p.reciprocal(); x.sigmoid(); x.sign(); x.sgn(); x.sin()
        x.sinh(); p.sqrt(); p.rsqrt(); x.square(); p.tan(); x.tanh(); x.trunc(); x.round(); -x; +x
        x.round(decimals=2); x.frac(); x.sinc(); p.logit(); p.logit(0.3); x.deg2rad(); x.rad2deg()
        torch.special.erfc(x); torch.special.expit(x); torch.special.ndtr(x); torch.arccos(p)
        torch.special.entr(p); x.conj(); x.real; x.signbit(); x.isnan(); x.isinf(); x.isfinite()
        torch.where(near, r, math.nan).nan_to_num(2.0); (1 / k.double()).isposinf()
    """,
    "arithmetic": """
        x + y; x.add(y, alpha=2); x.sub(y, alpha=0.5); 2 - x; torch.rsub(x, y, alpha=3); x * b
        torch.add(2, x); torch.sub(1, x); torch.mul(0.5, x); torch.div(2, p); 2 / p; x / p
        x.true_divide(p); x.div(p, rounding_mode="floor"); x.div(p, rounding_mode="trunc")
        x.detach() // 0.3; x % 0.3; x % -p; 2 % (p.detach() + 0.1); x.fmod(0.3); x.fmod(-p); x**2
        x**3.0; p**-2; p**0.5; p**-0.5; p**1.7; 2**x; p**y; x ** torch.arange(4); x.float_power(2)
        x.atan2(y); x.hypot(y); x.copysign(y); x.logaddexp(y); x.maximum(y); x.minimum(b)
        torch.max(x, y); torch.min(x, y); x.fmax(y); x.fmin(y); x.lerp(y, 0.3); x.lerp(y, p)
        x.addcmul(y, p, value=2); x.addcdiv(y, p, value=-1); x.xlogy(p); x.clamp(-0.2, 0.3)
        x.clamp(min=y); x.clamp(y, p); x.clip(max=0); x.clamp_min(0); x.clamp_max(y)
        x.clamp(min=torch.where(y > 0, math.nan, y)).isnan()
        x.clamp(0.5, 0.1); torch.where(x > 0, x, y); torch.where(x > 0, 1.5, y); x.where(y > 0, 2)
        torch.where(near, 1, 0); x.masked_fill(near[:, None], -2); x.masked_fill(y > 0, h.sum())
        x.detach().heaviside(y.detach()); x.isclose(y, atol=0.5)
    """,
    "integers, bools and dtypes": """
        (i - j) // 3; (i - j) % 3; (i - j).fmod(3); (i - j).div(-3, rounding_mode="trunc"); k**2
        2**k; k / 2; k * 0.5; k + r; k.int() + i; k.float() * r; k.clamp(max=1); k.clamp(0.5, 1.5)
        (i - j).abs(); (i - j).sign(); k.floor(); k.round(); k & 1; k | j; k ^ j; ~k; k << 2; j >> 1
        k.bitwise_left_shift(k); j.bitwise_right_shift(1); near & (k > 0); near | (k == 1); ~near
        near ^ (i < j); near & True; near + (k > 0); near * (k > 0); near * 2; near * r; near + 1
        1 - near.long(); k.logical_and(near); k.logical_or(near); near.logical_xor(k)
        k.logical_not(); k < 1.5; k <= 1; k != j; k >= r; near == (k > 0); near > none; near == 1
        near.maximum(k > 0); (3 * x).long(); x.bool(); r.to(k); k.type_as(r); k.to(torch.uint8) - 1
        k.short(); k.char(); k.type(torch.float64); x.to("cpu", copy=True); x.cpu(); near.sum()
        near.cumsum(0); k.float() * torch.tensor(0.5, dtype=torch.float64); torch.isin(j, c)
        torch.isin(j, c, invert=True)
        u = near.clone(); u &= k > 0; u |= k == 0; u ^= i < j; u
        float(torch.tensor(2.0).type_as(x)) * x; x.clamp(min=torch.finfo(x.dtype).eps)
    """,
    "activations": """
        F.relu(x); F.relu6(9 * x); F.silu(x); F.gelu(x); F.gelu(x, approximate="tanh"); F.mish(x)
        F.elu(x, 0.7); F.selu(x); F.celu(x, 0.5); F.leaky_relu(x, 0.2); F.prelu(x, b); F.glu(x)
        F.softplus(x); F.softplus(30 * x); F.softplus(x, 3, 1); F.logsigmoid(x); F.softsign(x)
        F.hardtanh(x, -0.2, 0.4); F.hardswish(5 * x); F.hardsigmoid(5 * x.detach()); F.tanhshrink(x)
        F.softshrink(x, 0.2); F.hardshrink(x, 0.2); F.threshold(x, 0.1, 2); x.softmax(-1)
        x.softmax(0); x.log_softmax(1); F.softmin(x, 1); k.softmax(0, torch.float64)
        F.dropout(x, 0.5, False); F.dropout(x, 0.0); F.alpha_dropout(x); F.dropout1d(m, 0.5, False)
        F.relu(x + y, inplace=True); F.silu(x + y, inplace=True); F.elu(x + y, inplace=True)
        F.hardswish(x + y, inplace=True); F.leaky_relu(x + y, inplace=True)
        F.mish(x + y, inplace=True)
    """,
    "kinks and ties": """
        z.relu(); z.abs(); z.clamp(min=0); z.clamp(max=0); z.clamp(0, 1); z.clamp(min=2 * z)
        F.leaky_relu(z); F.elu(z, 2); F.selu(z); F.relu6(z); F.hardtanh(z, 0, 1); F.prelu(z, b)
        F.softplus(z); F.logsigmoid(z); F.threshold(z, 0, 0); z.maximum(2 * z); z.minimum(-z)
        z.amax(1); z.max(1).values; z.min(); z.norm(dim=1); z.norm(1, 1); z.sinc(); z.fmod(1)
        z ** torch.arange(4); z ** torch.arange(4.0).double(); z**0; z**1; z.relu() ** 2.5
        z.prod(1); (z + torch.arange(4)).prod(1); (z + torch.arange(4)).cumprod(1); z.std(1)
        F.softsign(z); F.normalize(z, eps=0.1); z.sort(stable=True).values; z.nan_to_num()
        torch.cdist(h, h, compute_mode="donot_use_mm_for_euclid_dist")
        (0 * h).scatter_reduce(0, ix, z, "amax"); (h - h.detach()).scatter_reduce(0, ix, z, "amin")
        h.scatter_reduce(0, ix, z, "amax", include_self=False); z.fmax(2 * z)
        h.index_reduce(0, i, torch.where((j == 1)[:, None], z, 1 + x / 9), "prod")
        F.cosine_similarity(z, x, eps=0.1); F.cosine_similarity(x, y, eps=1.0); z.xlogy(p)
    """,
    "reductions": """
        x.sum(); x.sum(1); x.sum(-2, keepdim=True); m.sum((1, 2)); x.sum([]); k.sum(dtype=x.dtype)
        x.mean(); x.mean(0); m.mean((-1, 0), True); x.prod(1); x.amax(1); m.amin((1, 2), True)
        x.max(); x.min(); x.max(1); x.min(0, keepdim=True); x.argmax(1); x.argmin()
        x.argmax(0, True); x.detach().aminmax(dim=1); (x > 0).any(1); (x > 0).all(1, True)
        near.any(); k.all(); (x > 0).amax(1); (x > 0).max(1).values; k.count_nonzero()
        (x > 0).count_nonzero(1); x.nansum(1); x.nanmean(1); r.sum().sum(0); x.var(1); x.var()
        x.var(0, False); x.std(1, correction=0, keepdim=True); x.std(unbiased=False)
        torch.var_mean(x, 1); torch.std_mean(x, 0, keepdim=True); x.logsumexp(1)
        m.logsumexp((1, 2), True); x.norm(); x.norm(dim=-1, keepdim=True); x.norm(1, 1)
        x.norm(3, 1); x.norm(math.inf, 1); m.norm(dim=(1, 2)); m.norm("fro", (1, 2))
        torch.linalg.norm(v, dim=1); torch.linalg.matrix_norm(m); torch.linalg.vector_norm(x, -1, 1)
        torch.ops.aten.norm(x, 2, [1]); torch.ops.aten.norm(x, 3); x.dist(y); x.cumsum(1)
        x.cumsum(0); x.cumprod(-1); x.diff(); r.diff(); torch.trapezoid(x); F.mse_loss(x, y)
    """,
    "sorting and searching": """
        x.sort(); x.sort(0, descending=True); k.sort(stable=True)
        k.sort(stable=True, descending=True); x.argsort(1); j.argsort(stable=True); x.topk(2)
        x.topk(3, 0, largest=False); x.msort(); torch.bucketize(r, torch.linspace(0, 3, 7))
        torch.bucketize(k, torch.arange(3), right=True); torch.searchsorted(i, torch.arange(n))
        torch.searchsorted(i, j, side="right", out_int32=True)
        torch.searchsorted(b, x.detach(), sorter=b.argsort())
        torch.bucketize(k, torch.tensor([0.5, 1.5])); j.unique()
        j.unique(return_inverse=True, return_counts=True); i.unique_consecutive()
        k.unique_consecutive(return_inverse=True, return_counts=True); k.bincount()
        i.bincount(minlength=n) * h[:, 0]; i.bincount(r.detach(), n); k.bincount(minlength=5)
        i.bincount()[i] * r
    """,
    "normalisations": """
        F.layer_norm(x, (4,)); F.layer_norm(x, (4,), b, -b, 0.1); F.layer_norm(m, (3, 3), w[1:, 1:])
        F.rms_norm(x, (4,)); F.rms_norm(m, (3, 3), w[1:, 1:], 0.1); F.group_norm(x, 2, b, -b)
        F.group_norm(m, 1, b[1:]); F.batch_norm(x, b, b.exp(), -b, b)
        F.batch_norm(m, b[1:], b[1:].exp()); F.batch_norm(x, None, None, training=True)
        F.instance_norm(m, weight=b[1:])
        F.instance_norm(m, b[1:], b[1:].exp(), use_input_stats=False); F.normalize(v)
        F.normalize(x, 1, 0); F.cosine_similarity(x, y); F.pairwise_distance(x, y)
        torch.native_layer_norm(x, (4,), b, b, 0.1)[0]
    """,
    "products": """
        x @ w; w @ x.T; x @ b; x.T @ y; r @ r; m @ m; m @ w[1:]; x.mm(w); m.bmm(m); x.mv(b)
        r.dot(r); b.addmm(x, w, beta=2, alpha=3); (b * math.nan).addmm(x, w, beta=0)
        m.baddbmm(m, m); r.addmv(x, b); F.linear(x, w); F.linear(m, w[:, 1:], b); F.linear(x, b)
        F.bilinear(x, y, w * w[:, None], b); torch.einsum("ea,ab,eb->e", x, w, y)
        torch.einsum("...ii", m); torch.einsum("ea, eb", [x, v])
        torch.einsum(x, [0, 1], v, [0, 2], [0, 2, 1]); torch.einsum("e...,e->...e", m, r)
        torch.tensordot(m, w[1:], 1); torch.tensordot(m, m, ([0, -1], [0, 1])); x.inner(w)
        r.outer(b); torch.linalg.vecdot(x, y); m.matrix_power(3); torch.linalg.cross(v, x[:, 1:])
        v.cross(x[:, 1:], dim=1); v.cross(x[:, 1:]); torch.linalg.cross(m, v[..., None], dim=1)
        m.det(); m.inverse(); torch.linalg.solve(m, v); torch.linalg.solve(m, m.mT, left=False)
        m.sum(0).trace(); torch.cdist(x, w, compute_mode="donot_use_mm_for_euclid_dist")
        torch.cdist(m, -m, 1); torch.cdist(h, x); torch.sparse.mm(w.to_sparse(), x.T)
    """,
    "attention": """
        F.scaled_dot_product_attention(m, m.mT, -m)
        F.scaled_dot_product_attention(h, x, v, scale=0.3)
        F.scaled_dot_product_attention(m, m, m, is_causal=True)
        F.scaled_dot_product_attention(m, m, m, w[1:, 1:])
        F.scaled_dot_product_attention(h[None], x[None], y[None], torch.arange(n)[:, None] == j)
        F.scaled_dot_product_attention(m, m, m, m > 1)
    """,
    "shapes": """
        x.view(-1, 2, 2); x.reshape(e, 2, -1); x.T.reshape(-1); m.flatten(1); x.unflatten(1, (2, 2))
        x.ravel(); x.view_as(y); r[:, None].expand(-1, 3); b.expand(e, 4); b.expand_as(x)
        r.broadcast_to((2, e)); x[:, :1].squeeze(); x[:, :1].squeeze(-1); x.squeeze(0)
        x[None, :, None].squeeze((0, 2)); x.unsqueeze(-2); m.permute(2, 0, -2); m.transpose(0, -1)
        x.t(); r.t(); m.mT.contiguous(); m.movedim(0, -1); m.swapaxes(1, 2); x.flip(1); x.flip(0, 1)
        x.roll(1, 1); x.roll(2, 0); x.roll(1); m.tril(); m.triu(1); m.diagonal(0, 1, 2)
        m.diagonal(1, -1, -2); v.diag_embed(); h[:, 0].diag(); x[:, -1]; x[0]; x[-1]; x[..., 1::2]
        x[:, 1:-1]; x[:, 9:]; x.narrow(1, 1, 2); x.select(-1, 2); x.split(3, 1); x.split([1, 3], -1)
        x.chunk(3, 1); x.unbind(1); x.unsafe_chunk(2, 1); x.unsafe_split(2, 1); x.tensor_split(3, 1)
        x.tensor_split([1], 1); x.hsplit(2); tuple(v.T); torch.cat([x, v], -1); torch.cat([x, h, w])
        torch.cat([k, r]); torch.cat([torch.empty(0), x], 1); torch.stack([r, k], -1)
        torch.hstack([x, v]); torch.vstack([r, r]); torch.column_stack([r, x]); x.repeat(1, 2)
        b.repeat(n, 1); r.repeat(2, 2); x.tile(2); x.repeat_interleave(2, 1); x.repeat_interleave(2)
        v.repeat_interleave(torch.tensor([1, 0, 2]), -1); x.repeat_interleave(k, 0)
        torch.repeat_interleave(k); F.pad(x, (1, 2)); F.pad(x, (-1, 1, 1, 0), value=2)
        F.pad(m, (1, 1), "replicate"); F.pad(m, (2, 1), "reflect"); F.pad(m, (1, 1), "circular")
        torch.meshgrid(h[:, 0], b, indexing="ij"); torch.broadcast_tensors(x, b)
        x.select_scatter(r, 1, 2); x.slice_scatter(v, 1, 1); m.diagonal_scatter(v, 0, 1, 2)
        torch.atleast_2d(r); torch.ops.aten._unsafe_view(x, [-1]); x[...]; x.clone()
    """,
    "new tensors": """
        torch.zeros(n, 2); torch.ones(e); torch.full((n,), 2.5); torch.empty(n).fill_(3)
        torch.eye(n); torch.eye(n, 2); torch.arange(n); torch.arange(1, 2 * n, 2)
        torch.arange(n, 0, -1); x.new_zeros(n); x.new_ones(n, 2); x.new_full((e,), 2)
        x.new_empty(n).zero_(); x.new_tensor([1, 2]); torch.zeros_like(x)
        torch.ones_like(k, dtype=torch.bool); torch.full_like(k, 2.7); torch.empty_like(x).copy_(b)
        torch.empty_strided((n, 2), (1, n)).fill_(1)
        torch.empty_permuted((n, 2), (1, 0)).double().fill_(r.sum()); F.one_hot(t, 3)
        F.one_hot(k[:, None], 5); torch.as_tensor(r); torch.tensor(r); torch.scalar_tensor(n)
        torch.triu_indices(3, 3, 1); torch.Tensor([1, 2]) * r[:, None]
        torch.as_tensor(k, dtype=x.dtype)
    """,
    "sizes": """
        x / len(x); x * len(h); len(x) + k; len(x) - r; len(x) / r; x / x.size(0); x / x.numel()
        k % n; j < n - 1; x * (e / n); x / n**0.5; x * (1 / n); x * (e // n); x * (e % n)
        x * (n * (n - 1) / 2); x * n**2; p**n; x * (0.5 * n + 1); x * n**-1.5; x.clamp(max=n / 20)
        x.add(y, alpha=n); torch.full((2,), n); r.masked_fill(near, n); torch.tensor([len(x)])
        torch.tensor(n); torch.tensor([[0, n], [e, 1]], dtype=x.dtype); x.new_tensor([n / 2])
        torch.as_tensor([n, 0.5]); torch.tensor(x.shape); x.view(len(x), -1); x.reshape(e // 2, 8)
        h[n - 1]; h[n - 1, 1:]; x[: len(x)]; F.one_hot(i, n); F.one_hot(j, num_classes=n + 1)
        x[: e // 2]; x[1:] - x[:-1]; x[::2] * x[1::2]; h[:1] * x; h[:5].sum() / len(h[:5])
        x[:30000].sum() / len(x[:30000]); h[-5:].mean(0) * len(h[-5:]); h[20:].sum() + len(h[20:])
        x[:100].sum() / len(x[:100]); torch.cat([x, h]).split([e, n]); torch.cat([x, y]).chunk(2)
        torch.cat([x, y]).split(e); torch.cat([x, h])[e:] * h
        torch.cat([t.new_zeros(1), t.cumsum(0)[:-1]]) + t; F.pad(t.cumsum(0), (1, 0)).diff() * t
        torch.arange(2000.0)[:n]; x if len(x) == len(i) and x.shape == y.shape else y
        x if n > 0 else y; torch.arange(n).repeat_interleave(i.bincount(minlength=n)) - i
        h.repeat_interleave(i.bincount(minlength=n), 0, output_size=e)
        torch.cat([h, x]).narrow(0, n, e); sum(map(len, (x, h))) * r
    """,
    "gathers": """
        h[j]; h[j.int()]; h[j - n]; h[t[0]]; h[t.sum() % n, None, c]; h[j, k]; h[:, c]
        m[:, c - 1, c - 1]; m[..., c - 1]; m[i, :, k]; w[t[i], t[j]]; w[k]; h[ix]; h[i[:, None], c]
        x[:, [2, 0]]; w[None, k, 1:]; h.index_select(0, j); x.index_select(-1, c); h.take(j)
        F.embedding(t, w); F.embedding(ix, h); F.embedding(k, w, padding_idx=0); h.gather(0, ix)
        x.gather(1, k[:, None]); x.gather(-1, x.argsort(1)); h.gather(0, ix[:, :2])
        h.gather(0, j[:, None].repeat(1, 4)); r.gather(0, j); x.gather(1, c.expand(e, 3))
        x.take_along_dim(k[:, None], 1); h.take_along_dim(j[:, None], 0)
    """,
    "masks": """
        x[near]; x[x > 0]; x[none]; x[none].sum(0); x[:, b > 0]; h[t == 1]; x[near, 1]
        m[near, :, 1:]; x.T[:, near]; x[near] * y[near]; x[r < 2] * y[r < 2]
        x[near] * y[near.flip(0)]; x[near][k[near] > 0]; x[near].view(-1, 2, 2)
        x[near].sum() / (len(x[near]) + 1); x[near] @ w; torch.cat([x[near], y[~near]])
        F.layer_norm(x[near], (4,)); near.nonzero(); (x > 0).nonzero(as_tuple=True)
        torch.where(near); torch.argwhere(k); x[near.nonzero().squeeze()]
        x.masked_select(near[:, None]); h.index_add(0, i[near], x[near])
        h.index_add(0, i[none], x[none]); h.scatter_reduce(0, ix[none], x[none], "amax")
        h.scatter_add(0, i[near][:, None].expand(-1, 4), x[near])
        x.masked_scatter(near[:, None], y[near]); x.masked_scatter(x > 0, y); x[none].softmax(1)
        x[near].chunk(2, 1); torch.einsum("ea,eb->eab", x[near], v[near]); F.one_hot(k[near], 3)
        x[near].cumsum(0); torch.zeros_like(x[near])
        u = x.clone(); u[near] = y[near]; u
        u = x.clone(); u[x > 0] = 0; u
        u = x.clone(); u[none] = y[none]; u
        u = x.clone(); u[near] = b; u
        u = x.clone(); u[near, 1] = r[near]; u
        u = r.clone(); u[r < 2] = u[r < 2] ** 2; u
        x.index_put((near,), y[near], True); x.index_put((x > 0,), b[0], True)
        u = x.clone(); u[:, b > 0] = 1; u
    """,
    "scatters": """
        h.index_add(0, j, x); h.index_add(-2, i.int(), x, alpha=2); x.index_add(1, c, v)
        t.index_add(0, j, k); x.index_copy(1, c, v); h.index_copy(0, torch.arange(n).flip(0), 2 * h)
        h.index_fill(0, j[near], 2); x.index_fill(1, c, r.sum()); h.scatter_add(0, ix, x)
        h.scatter_add(0, ix[:, :2], x.detach()); x.scatter_add(1, (x > 0).long(), y)
        t.scatter_add(0, j, k); x.scatter(1, k[:, None], 1.0); x.scatter(-1, k[:, None], r[:, None])
        x.scatter(1, x.argsort(1), y); x.scatter(1, x.topk(2)[1], 0)
        r.scatter(0, r.argsort(stable=True) * 0 + torch.arange(e).flip(0), 2 * r)
        h.detach().scatter(0, ix, 2.0, reduce="add")
        h.detach().scatter(0, ix, 0.9, reduce="multiply"); h.index_put((j,), x, accumulate=True)
        h.index_put((j, k), r, True); h.index_put((j,), b, True)
        x.index_put((torch.arange(e), k), r); h.index_put((i[:, None], c), v, True)
        torch.ops.aten._index_put_impl_(h.clone(), [j], x, True)
        torch.ops.aten._unsafe_index(h, [j])
        torch.segment_reduce(x, "sum", lengths=i.bincount(minlength=n))
        torch.segment_reduce(x, "max", lengths=i.bincount()).clamp(min=-1)
        torch.segment_reduce(x, "min", offsets=torch.arange(n + 1) * e // n, initial=0.5)
        torch.segment_reduce(r, "mean", lengths=i.bincount(minlength=n), initial=0)
    """,
    "scatters that reduce": "\n".join(
        f"""
        h.scatter_reduce(0, j[near, None].expand(-1, 4), 2 * x[near], "{kind}", include_self={own})
        x.scatter_reduce(-1, (y > 0).long(), p, "{kind}", include_self={own})
        """
        + (kind != "sum") * f"x.index_reduce(1, c // 2, v, '{kind}', include_self={own})\n"
        + (kind != "prod") * f"t.scatter_reduce(0, j // 2, k - i, '{kind}', include_self={own})"
        for kind in ("sum", "mean", "prod", "amax", "amin")
        for own in (True, False)
    ),
    "writes": """
        (x + y).add_(p).mul_(2).sub_(1).div_(3); (x + y).clamp_(0, 1); (x + y).tanh_()
        (x + y).masked_fill_(y > 0, 1); (x + y).pow_(2); (x + y).addcmul_(x, y); (x + y).cumsum_(1)
        (x + y).neg_(); (k + 1).lt_(2); (x + y).nan_to_num_(); (x + y).addmm_(x, w); (m + 1).tril_()
        (x + y).unsqueeze_(1); (x + y).t_(); r[:, None].clone().squeeze_(1)
        h.clone().index_add_(0, j, x); h.clone().scatter_add_(0, ix, x)
        h.clone().index_put_((j,), x, True); (k + 1).remainder_(2)
        u = x + y; u[:, 1].mul_(2); u
        u = x + y; u[:, 0] = r; u
        u = x + y; u[:, 1:] = v; u
        u = x + y; q = u[:, :2]; u.add_(p); q
        u = x + y; q = u.view(-1, 2, 2); q[:, 0].zero_(); (u, q)
        u = x + y; u.T[1].copy_(r); u
        u = m + 1; u.diagonal(0, 1, 2).add_(v); u
        u = x + y; u.narrow(1, 2, 2).neg_(); u
        u = x + y; u.T.reshape(-1).zero_(); u
        u = x + y; u.reshape(-1).mul_(2); u
        u = x + y; u.contiguous().mul_(2); u
        u = x + y; u.to(x.dtype).mul_(2); u
        u = x + y; u.clone().zero_(); u
        u = x + y; u[j].zero_(); u
        u = x + y; u[1:].mul_(2); u
        u = x + y; u.T.contiguous().zero_(); u
        u = m + 1; u.flatten(1).mul_(2); u.mT.flatten(1).zero_(); u
        u = x + y; u[:, c] = v; u
        u = x + y; u[0] = 1; u
        u = h @ h.T; u.fill_diagonal_(0); u
        u = x + y; q = u[:, 0]; u.t_(); u[0].mul_(2); (u, q)
        u = x + y; u.unbind(1)[0].detach().zero_(); u
        u = torch.empty(e, 2).double(); u[:, 0] = r; u[:, 1] = k; u
        u = k + 1; u[:] = 2 * r; u
    """,
    "writes into constants and outputs": """
        u = b.clone(); u.add_(x.sum(0)); u
        u = w.clone(); u[1] = x.sum(0); u[0, 0] = 3; u @ b
        u = w.clone(); q = u[1:, ::2]; u.index_add_(0, k, x); q
        u = w.clone(); u.T[1].mul_(r.sum()); u.unsqueeze_(0); u
        u = b.clone(); q = u + x; u.zero_(); q
        u = b.clone(); q = u.expand(e, 4); u.mul_(2); q
        u = torch.zeros(2000).double(); u[:n].add_(r.sum()); u[:20]
        u = torch.tensor(0.0).double(); u.add_(r.sum()); u
        u = b.clone(); u.add_(x.sum(0)); q = u.detach(); (u, q)
        u = b.clone(); u.add_(x.sum(0)); u.to(x.dtype).mul_(2); u
        u = torch.empty_like(k); torch.add(k, j, out=u); u
        u = torch.empty_like(x); torch.mul(k, j, out=u[:, 0]); u[:, 0]
        u = torch.zeros(4).double(); torch.sum(x.detach(), 0, out=u); u
        u = k.new_empty(2 * e); torch.cat([k, j], out=u); u
        u = (r.detach() + 1, k + 1); torch.max(x.detach(), 1, out=u); u
        torch.where(near, i, j, out=k + 1); torch.matmul(x.detach(), w, out=torch.empty_like(x))
    """,
    "stopped gradients": """
        x.detach() * x; x.data * x; (x + y).detach_() * x; without_gradients(torch.sin, x) * x
        without_gradients(torch.t, x + y) * r; without_gradients(torch.Tensor.contiguous, x) * x
        u = x + y; without_gradients(u.mul_, 2); u
        u = x + y; u.data.clamp_(0, 1); u
        u = x + y; u.detach()[:, 0].add_(r); u
        u = x + y; q = u.detach(); u.mul_(2); q * x
        u = x.detach() + 1; u.detach().add_(y); u * x
        without_gradients(torch.enable_grad()(torch.sin), x)
        torch.inference_mode()(torch.sin)(x) + x
    """,
}
