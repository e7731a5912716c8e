import ast
from graphlib import TopologicalSorter
from pathlib import Path

from helpers import python

import nearsay

LAYERS = [
    "base",
    "corpus",
    "text",
    "tally",
    "vectors",
    "methods",
    "store",
    "model",
    "evaluate",
    "tasks",
    "cli",
]


def test_imports_point_down():
    root = Path(nearsay.__file__).parent
    for height, layer in enumerate(LAYERS):
        for path in (root / layer).rglob("*.py"):
            for node in ast.walk(ast.parse(path.read_text("utf-8"))):
                if isinstance(node, ast.ImportFrom) and node.module.startswith("nearsay."):
                    assert node.module.split(".")[1] in LAYERS[: height + 1], f"{path} imports {node.module}"


def imports(tree):
    """The names that a module imports when it runs, at its top or inside a function."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, ast.Import):
            yield from ((alias.name,) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from ((f"{node.module}.{alias.name}", node.module) for alias in node.names)
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            yield from imports(node)


def test_no_modules_import_each_other():
    root = Path(nearsay.__file__).parent
    paths = {
        ".".join(path.relative_to(root.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in root.rglob("*.py")
    }
    graph = {
        module: {
            next((name for name in names if name in paths), "elsewhere")
            for names in imports(ast.parse(path.read_text("utf-8")))
        }
        for module, path in paths.items()
    }
    assert "nearsay.vectors.narrow" in graph["nearsay.vectors.search"]
    TopologicalSorter(graph).prepare()  # It raises an error that lists the cycle.


def test_a_query_loads_neither_numba_nor_scipy(saved):
    code = "import sys; from nearsay.cli import main; main(sys.argv[1:]); "
    code += "print(sorted({'numba', 'scipy'} & set(sys.modules)))"
    assert python(code, "similar", saved, "the").stdout.endswith("[]\n")


def test_every_public_name_resolves():
    assert {"train", "load", "Model", "Vectors"} <= set(nearsay.__all__)
    assert all(getattr(nearsay, name).__doc__ for name in nearsay.__all__)
