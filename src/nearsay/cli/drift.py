from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

import nearsay
from nearsay.base.keys import Key
from nearsay.cli import options
from nearsay.cli.display import print_json, print_table


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("first", metavar="MODEL", help="the oldest model, or a word2vec, GloVe or .vec file")
    add("later", nargs="+", metavar="MODEL", help="the later ones, in order")
    add("--word", help="show this word's neighbours in each period")
    add(
        "--top",
        type=options.positive,
        metavar="N",
        help="how many words to list (default: 20), or with --word how many neighbours (default: 8)",
    )
    options.add_limits(parser)
    options.add_json(parser)


def load(path: str, **limits: Any) -> Any:
    """The whole model where there is one, since a task can learn more from it than from its vectors."""
    return nearsay.load(path, **limits) if Path(path).is_dir() else nearsay.load_vectors(path, **limits)


def period_names(paths: list[str]) -> list[str]:
    """Short names, if they tell the models apart."""
    names = [Path(path).name.removesuffix(".nearsay") for path in paths]
    return names if len(set(names) - {""}) == len(set(paths)) else paths


def _listed(keys: list[Key]) -> str:
    return ", ".join(map(str, keys))


def _figure(value: float | None, form: str) -> str | None:
    return None if value is None else format(value, form)


def run(args: Namespace) -> None:
    paths = [args.first, *args.later]
    models = [load(path, **options.given(args, *options.RESOURCES)) for path in paths]
    if args.word is None:
        _shifts(args, models, period_names(paths))
    else:
        _history(args, models, period_names(paths))


def _shifts(args: Namespace, models: list[Any], names: list[str]) -> None:
    shifts = nearsay.drift(*models, topn=args.top or 20)
    if args.json:
        print_json(shifts)
        return
    header = ["word", "score", "drift", "counts", "before", "after"]
    rows = []
    for each in shifts:
        counts = " > ".join(_figure(count, ",") or "-" for count in each.counts)
        rows.append(
            [
                each.word,
                f"{each.score:.1f}",
                f"{each.drift:.2f}",
                counts,
                _listed(each.before),
                _listed(each.after),
            ]
        )
    if len(models) > 2:
        header.insert(4, "between")
        for row, each in zip(rows, shifts, strict=True):
            row.insert(4, " > ".join(names[place] for place in each.between))
    print_table(rows, header)


def _history(args: Namespace, models: list[Any], names: list[str]) -> None:
    periods = list(
        zip(
            names,
            nearsay.word_history(args.word, *models, neighbours=args.top or 8),
            strict=True,
        )
    )
    if args.json:
        print_json([{"model": name} | asdict(period) for name, period in periods])
        return
    rows = [
        (
            name,
            _figure(each.count, ","),
            _figure(each.score, ".1f"),
            _figure(each.drift, ".2f"),
            _listed(each.neighbours),
        )
        for name, each in periods
    ]
    print_table(rows, ("model", "count", "score", "drift", "neighbours"))
