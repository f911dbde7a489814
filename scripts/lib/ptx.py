"""Just enough of a PTX reader to tell what a kernel is passed, and what lies in its loops."""

import re
from collections import defaultdict
from collections.abc import Iterator

DEFINITION = re.compile(
    r"\.(?:entry|func)\s+(?:\([^)]*\)\s*)?([\w$]+)[^;{]*\{(.*?)^\}$", re.DOTALL | re.MULTILINE
)
ENTRY = re.compile(r"\.entry\s+([\w$]+)\s*\(([^)]*)\)")
PARAMETER = re.compile(r"\.[bsuf](\d+)\s[^,\[]*(?:\[(\d+)\])?")
STATEMENT = re.compile(r"[\w$]+:(?!:)|[^\s;{}][^;]*")
BRANCH = re.compile(r"(?:^|\s)(?:bra|brx\.idx)(?:\.uni)?\s.*?([\w$]+)$")
STOP = re.compile(r"(?:ret|exit|trap)\b")


def functions(module: str) -> Iterator[tuple[str, list[str]]]:
    """Yields the mangled name and the statements, labels included, of each function."""
    for name, body in DEFINITION.findall(module):
        code = re.sub(r"//.*|^\s*\.loc\s.*", "", body, flags=re.MULTILINE)
        yield name, [" ".join(text.split()) for text in STATEMENT.findall(code)]


def parameter_bytes(module: str) -> dict[str, int]:
    """Maps the mangled name of each kernel to the size of its parameters."""
    return {
        name: sum(int(bits) // 8 * int(count or 1) for bits, count in PARAMETER.findall(parameters))
        for name, parameters in ENTRY.findall(module)
    }


def successors(statements: list[str]) -> list[list[int]]:
    labels = {text[:-1]: at for at, text in enumerate(statements) if text.endswith(":")}
    graph = []
    for at, text in enumerate(statements):
        branch = BRANCH.search(text)
        targets = []
        if branch:
            label = labels[branch[1]]
            directive, _, table = statements[label + 1].partition(" ")
            is_table = directive == ".branchtargets"
            targets = [labels[name.strip()] for name in table.split(",")] if is_table else [label]
        falls_through = text.startswith("@") or not (branch or STOP.match(text))
        if falls_through and at + 1 < len(statements):
            targets.append(at + 1)
        graph.append(targets)
    return graph


def back_edges(graph: list[list[int]]) -> dict[int, list[int]]:
    """Maps each loop's head to the statements that jump back to it.

    A branch to an earlier line is not enough: nvcc also moves cold blocks out of line.
    """
    tails = defaultdict(list)
    seen, on_path, stack = {0}, {0}, [(0, iter(graph[0]))]
    while stack:
        node, remaining = stack[-1]
        target = next(remaining, None)
        if target is None:
            on_path.remove(node)
            stack.pop()
        elif target in on_path:
            tails[target].append(node)
        elif target not in seen:
            seen.add(target)
            on_path.add(target)
            stack.append((target, iter(graph[target])))
    return tails


def loop_depths(statements: list[str]) -> list[int]:
    """Returns the number of loops around each statement."""
    graph = successors(statements)
    predecessors = defaultdict(list)
    for node, targets in enumerate(graph):
        for target in targets:
            predecessors[target].append(node)

    depths = [0] * len(statements)
    for head, tails in back_edges(graph).items():
        body, pending = {head}, list(tails)
        while pending:
            node = pending.pop()
            if node not in body:
                body.add(node)
                pending += predecessors[node]
        for node in body:
            depths[node] += 1
    return depths
