"""What the commands that write a model share: guarding the path, and saying what came of it."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nearsay.cli import options
from nearsay.cli.display import print_json, say
from nearsay.cli.progress import Bars

if TYPE_CHECKING:
    from nearsay.model.model import Model


def add_force(parser: Any) -> None:
    parser.add_argument(
        "--force", action="store_true", help="replace a model even if it has changed since its training"
    )


def add_new_model(parser: Any, noun: str) -> None:
    """The options of a command that makes a model or an index from text."""
    add, metavar = parser.add_argument, noun.upper()
    add("-o", "--output", required=True, metavar=metavar, help=f"the folder to save the {noun} as")
    add("--like", metavar=metavar, help=f"take every setting from this {noun}, so that the two can be merged")
    add_force(parser)


def check_output(args: Namespace, inputs: Sequence[str] = ()) -> Path:
    """Refuse, before any work, an output whose model would be lost. ``inputs`` are models that go into it."""
    from nearsay.store import targets
    from nearsay.store.manifest import read_manifest

    tokens = sum(read_manifest(Path(path)).summary.tokens for path in inputs)
    target = targets.check_target(args.output)
    if not args.force and target not in [Path(path).resolve() for path in inputs]:
        # As many tokens may mean that the same command made it. The save compares fingerprints.
        targets.check_replaceable(target, lambda there: bool(inputs) and there.summary.tokens == tokens)
    return target


@contextmanager
def writing(args: Namespace, path: str | Path) -> Iterator[dict[str, Any]]:
    """The options to make or load a model with. If the block is cut short, it says what ``path`` holds."""
    from nearsay.store.saving import telling_outcome

    with telling_outcome(Path(path).resolve()), Bars() as bars:
        yield {"progress": bars} | options.given(args, *options.RESOURCES)


def report(args: Namespace, model: "Model", path: str, **changes: int) -> None:
    info, read = model.info(), model.last_read
    if args.json:
        print_json(info | changes | ({"read": read.as_dict()} if read else {}))
        return
    if read:
        say(str(read))
    method, repeated = model.settings.method, changes.pop("repeated", 0)
    if repeated and method.kind.is_text:
        effect = "are damped" if method.damps_repeats else "count in full"
        say(f"{repeated:,} tokens are in repeated {method.kind.unit_name}s, which {effect}.")
    done = "".join(f"{count:,} tokens {what}. " for what, count in changes.items() if count)
    later = "" if getattr(args, "vectors", True) else f" For its vectors, run: nearsay refresh {path}"
    nouns = {"documents": "document", "tokens": "token", "words": "word" if method.kind.is_text else "item"}
    sizes = [
        f"{info[name]:,} {noun}{'' if info[name] == 1 else 's'}"
        for name, noun in nouns.items()
        if name in info
    ]
    say(f"{done}Saved {path}: {', '.join(sizes)}, {method.dim} dimensions.{later}")
