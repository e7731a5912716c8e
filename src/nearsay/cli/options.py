"""Options that several commands share. One that the user leaves out is left to the library's default."""

from argparse import SUPPRESS, ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nearsay.base.keys import Key
from nearsay.corpus.options import COMPRESSIONS, ERRORS, FORMATS, Reading
from nearsay.text.settings import TOKENIZERS

if TYPE_CHECKING:
    from nearsay.vectors.keyed import Vectors

READING = tuple(field.name for field in fields(Reading))
RESOURCES = ("threads", "memory")
TEXT = ("tokenizer", "lowercase", "lemmatize")


def given(args: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(args, name) for name in names if hasattr(args, name)}


def add_inputs(parser: ArgumentParser, baskets: bool = False, ids: bool = False) -> None:
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="a file, folder, glob or URL, or - for standard input"
    )
    add = parser.add_argument_group("reading files", argument_default=SUPPRESS).add_argument
    add("--format", choices=FORMATS, help="default: by the file's name")
    add("--compression", choices=COMPRESSIONS, help="default: by the file's name")
    add(
        "--field",
        action="append",
        metavar="NAME",
        help="the field of each record that holds its text; repeat it for several (default: text)",
    )
    add("--encoding", metavar="NAME", help="of files with no byte-order mark (default: utf-8)")
    add(
        "--errors",
        choices=ERRORS,
        help="refuse bytes that are not of the encoding (default), or read past them",
    )
    add(
        "--wrapped",
        action=BooleanOptionalAction,
        help="lines are hard-wrapped, and an empty line ends a paragraph",
    )
    if ids:
        add("--id", metavar="NAME", help="the field that holds a document's id (default: _id or id)")
    if baskets:
        add("--basket", metavar="NAME", help="with one row for each item: the field that names its basket")
        add(
            "--header",
            action=BooleanOptionalAction,
            help="with one row for each basket: whether the first is a header",
        )


def inputs(args: Namespace) -> list[Any]:
    from nearsay.corpus.source import Location

    return list(map(Location, args.inputs))


def add_text(parser: ArgumentParser) -> Any:
    group = parser.add_argument_group("finding words", argument_default=SUPPRESS)
    group.add_argument(
        "--tokenizer",
        choices=TOKENIZERS,
        help="terms (default): words of any script, and terms such as C++; words: runs of letters; "
        "spaces: ready-made tokens between spaces; characters: single ones for Chinese and the like",
    )
    group.add_argument("--lowercase", action=BooleanOptionalAction, help="default: on")
    group.add_argument(
        "--lemmatize", metavar="LANGUAGE", help="use dictionary forms, for a language such as en"
    )
    return group


def add_read_out(parser: ArgumentParser, stems: bool = False) -> None:
    add = parser.add_argument_group("vectors", argument_default=SUPPRESS).add_argument
    add(
        "--dim",
        type=int,
        metavar="N",
        help="default: 300 for spectral, 240 for an index, 512 for dvrs and beagle, 1024 for ri",
    )
    add(
        "--min-count",
        type=int,
        metavar="N",
        help="give a vector to words that occur this often (default: 5; index: 3)",
    )
    add("--max-words", type=word_limit, metavar="N", help="keep only the N most frequent of those, or all")
    add(
        "--exclude",
        type=word_file,
        metavar="FILE",
        help="words, one a line, that get no vector and appear in no result; or none",
    )
    add("--seed", type=int, metavar="N", help="default: 0")
    add(
        "--ngrams",
        action=BooleanOptionalAction,
        help="spectral: use spelling too (default: on for text, off for baskets and observations)",
    )
    if stems:
        add("--stemmer", metavar="LANGUAGE", help="index: one such as german, none, or auto (default)")


def add_limits(parser: ArgumentParser) -> Any:
    """The options that ``RESOURCES`` names."""
    group = parser.add_argument_group("running")
    group.add_argument("--threads", type=int, metavar="N", default=SUPPRESS, help="default: all cores")
    group.add_argument(
        "--memory",
        metavar="SIZE",
        default=SUPPRESS,
        help="the most that the process may use, such as 2G (default: half of all)",
    )
    return group


def add_resources(parser: ArgumentParser, cluster: bool = False, defer: bool = True) -> None:
    add = add_limits(parser).add_argument
    if cluster:
        add("--cluster", metavar="ADDRESS", help="count on the Dask cluster with this scheduler")
    if defer:
        add(
            "--no-vectors",
            dest="vectors",
            action="store_false",
            help="save only the tally; nearsay refresh adds vectors",
        )
    add_json(parser)


def add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def add_vectors(parser: ArgumentParser, name: str = "model") -> None:
    parser.add_argument(name, metavar=name.upper(), help="a model, or a word2vec, GloVe or .vec file")


def add_top(parser: ArgumentParser, default: int) -> None:
    parser.add_argument(
        "--top", type=positive, default=default, metavar="N", help=f"how many to list (default: {default})"
    )


def add_force(parser: ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="write over a file of some other kind")


def word_file(text: str) -> Path | tuple[()]:
    return () if text == "none" else Path(text)


def word_limit(text: str) -> int | None:
    return None if text == "all" else int(text)


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError(text)
    return number


def key(vectors: "Vectors", word: str) -> Key:
    """A word as typed, or the integer item that it spells."""
    is_item = word.removeprefix("-").isdecimal() and word not in vectors and vectors.table.has_integer_keys
    return int(word) if is_item else word
