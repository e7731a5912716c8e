"""What the commands that write a model say when they are done."""

from argparse import Namespace
from typing import TYPE_CHECKING

from nearsay.cli.display import print_json, say

if TYPE_CHECKING:
    from nearsay.model.model import Model


def report(args: Namespace, model: "Model", path: str, **changes: int) -> None:
    info = model.info()
    if args.json:
        print_json(info | changes)
        return
    done = "".join(f"{count:,} tokens {what}. " for what, count in changes.items() if count)
    later = "" if getattr(args, "vectors", True) else f" For its vectors, run: nearsay refresh {path}"
    say(
        f"{done}Saved {path}: {info['tokens']:,} tokens, {info['words']:,} words, "
        f"{model.settings.method.dim} dimensions.{later}"
    )
