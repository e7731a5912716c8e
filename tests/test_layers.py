import ast
from pathlib import Path

from helpers import python

import nearsay

LAYERS = ["base", "corpus", "text", "tally", "vectors", "methods", "model", "evaluate", "tasks", "cli"]


def test_imports_point_down():
    root = Path(nearsay.__file__).parent
    for height, layer in enumerate(LAYERS):
        for path in (root / layer).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.ImportFrom) and node.module.startswith("nearsay."):
                    assert node.module.split(".")[1] in LAYERS[: height + 1], f"{path} imports {node.module}"


def test_a_query_loads_neither_numba_nor_scipy(saved):
    code = "import sys; from nearsay.cli import main; main(sys.argv[1:]); "
    code += "print(sorted({'numba', 'scipy'} & set(sys.modules)))"
    assert python(code, "similar", saved, "the").stdout.endswith("[]\n")


def test_every_public_name_resolves():
    assert {"train", "load", "Model", "Vectors"} <= set(nearsay.__all__)
    assert all(getattr(nearsay, name).__doc__ for name in nearsay.__all__)
