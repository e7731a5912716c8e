from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

import nearsay
from nearsay.cli import options
from nearsay.cli.display import print_json, print_table


def configure(parser: ArgumentParser) -> None:
    options.add_vectors(parser)
    options.add_json(parser)


def run(args: Namespace) -> None:
    from nearsay.model.snapshot import VERSION, Snapshot

    facts: dict[str, Any]
    if Path(args.model).is_file():
        vectors = nearsay.load_vectors(args.model)
        facts = {"words": len(vectors), "dim": vectors.vector_size}
    else:
        snapshot = Snapshot(args.model)
        snapshot.verify()
        state = {
            "ngrams": snapshot.ngrams,
            "has_vectors": snapshot.has_vectors,
            "bytes": snapshot.nbytes,
            "format_version": VERSION,
        }
        facts = snapshot.summary | snapshot.settings | state
    if args.json:
        print_json(facts)
    else:
        print_table(
            (name, f"{len(value)} listed" if isinstance(value, list) else value)
            for name, value in facts.items()
        )
