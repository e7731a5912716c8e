from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nearsay
from nearsay.cli import options
from nearsay.cli.display import print_json, print_table
from nearsay.evaluate.sets import memory_needed
from nearsay.model.opening import open_vectors
from nearsay.vectors.budget import Budget

_TESTS = {
    "analogies": "lines of four words, under ': section' headings",
    "pairs": "lines of 'word word score'",
    "choices": "lines of 'word | choice choice ... | answer', or with three words first for an analogy",
}


def configure(parser: ArgumentParser) -> None:
    options.add_vectors(parser)
    for name, layout in _TESTS.items():
        parser.add_argument(
            f"--{name}", action="append", default=[], metavar="FILE", help=f"{layout}; may be repeated"
        )
    parser.add_argument(
        "--method", choices=("add", "mul"), default="add", help="3CosAdd (default) or 3CosMul"
    )
    parser.add_argument(
        "--encoding", default="utf-8", metavar="NAME", help="of the test files (default: utf-8)"
    )
    options.add_json(parser)
    options.add_limits(parser)


def run(args: Namespace) -> None:
    if not any(getattr(args, name) for name in _TESTS):
        raise nearsay.SettingError("Name a test file with --analogies, --pairs or --choices.")
    budget = Budget("Evaluating", afterwards=memory_needed, **options.given(args, *options.RESOURCES))
    vectors, encoding = open_vectors(args.model, None, budget), args.encoding
    results = {
        "analogies": {
            path: nearsay.evaluate_analogies(vectors, path, method=args.method, encoding=encoding)
            for path in args.analogies
        },
        "pairs": {path: nearsay.evaluate_pairs(vectors, path, encoding=encoding) for path in args.pairs},
        "choices": {
            path: nearsay.evaluate_choices(vectors, path, encoding=encoding) for path in args.choices
        },
    }
    if args.json:
        print_json(
            {
                name: [{"file": path, **result} for path, result in files.items()]
                for name, files in results.items()
                if files
            }
        )
    else:
        rows = (
            row
            for files in results.values()
            for path, result in files.items()
            for row in _rows(Path(path).name, result)
        )
        print_table(rows, ("test", "measure", "score", "asked", "coverage"))


def _rows(name: str, result: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
    measure = "spearman" if "spearman" in result else "accuracy"
    yield (
        name,
        measure,
        result[measure],
        f"{result['asked']:,} of {result['total']:,}",
        f"{result['coverage']:.0%}",
    )
    halves = {half: result[half] for half in ("semantic", "syntactic") if half in result}
    for section, scores in (halves | result.get("sections", {})).items():
        yield from _rows(f"  {section}", scores)
