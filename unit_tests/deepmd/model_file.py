"""Reads and writes DeePMD's YAML, with NumPy arrays in place of its array nodes."""

import numpy as np
import yaml


class Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):
    def ignore_aliases(self, data):
        return True


def array_node(array):
    header = {"@class": "np.ndarray", "@is_variable": True, "@version": 1}
    return header | {"dtype": array.dtype.name, "value": array.tolist()}


Dumper.add_representer(np.ndarray, lambda dumper, array: dumper.represent_dict(array_node(array)))


def with_arrays(node):
    if isinstance(node, list):
        return [with_arrays(child) for child in node]
    if not isinstance(node, dict):
        return node
    if node.get("@class") == "np.ndarray":
        return np.array(node["value"], node["dtype"])
    return {key: with_arrays(child) for key, child in node.items()}


def load(path):
    return with_arrays(yaml.load(path.read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader)))


def dumps(document):
    return yaml.dump(document, Dumper=Dumper)
