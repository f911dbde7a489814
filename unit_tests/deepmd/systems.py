"""Small systems, and the two forms of input that hold them."""

from itertools import product

import numpy as np

BOX = np.array([[6.0, 0, 0], [1, 5.5, 0], [-0.5, 0.8, 7]])


def scattered(box=BOX, cells=(2, 2, 2), seed=3):
    """Atoms near the points of a grid: no two are close, and no two distances are equal."""
    grid = np.array(list(product(*map(range, cells))))
    return (grid + np.random.default_rng(seed).uniform(0.15, 0.85, grid.shape)) / cells @ box


def write_system(folder, frames, types, boxes, type_map=None, name="set.000", dtype=float):
    """A DeePMD system folder; `boxes` is None for open boundaries."""
    (folder / name).mkdir(parents=True)
    np.savetxt(folder / "type.raw", types, "%d")
    np.save(folder / name / "coord.npy", np.array(frames, dtype).reshape(len(frames), -1))
    if boxes is None:
        (folder / "nopbc").touch()
    else:
        np.save(folder / name / "box.npy", np.array(boxes, dtype).reshape(len(frames), 9))
    if type_map:
        (folder / "type_map.raw").write_text("\n".join(type_map) + "\n")
    return folder


def write_data_file(path, coord, types, box):
    (x, _, _), (xy, y, _), (xz, yz, z) = box.tolist()
    lines = ["a test system", "", f"{len(types)} atoms", f"{max(types) + 1} atom types"]
    lines += [f"0 {x} xlo xhi", f"0 {y} ylo yhi", f"0 {z} zlo zhi", f"{xy} {xz} {yz} xy xz yz"]
    lines += ["", "Atoms # atomic", ""]
    for number, (kind, position) in enumerate(zip(types, coord.tolist(), strict=True), 1):
        lines.append(" ".join(map(str, [number, kind + 1, *position])))
    path.write_text("\n".join(lines) + "\n")
    return path
