from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

import nearsay
from nearsay.cli import options
from nearsay.cli.display import print_json, print_table


def configure(parser: ArgumentParser) -> None:
    options.add_vectors(parser)
    options.add_json(parser)


def run(args: Namespace) -> None:
    from nearsay.store.snapshot import Snapshot

    facts: dict[str, Any]
    if Path(args.model).is_file():
        vectors = nearsay.load_vectors(args.model)
        facts = {"words": len(vectors), "dim": vectors.vector_size}
    else:
        snapshot = Snapshot(args.model)
        snapshot.verify()
        manifest = snapshot.manifest
        facts = asdict(manifest.summary) | manifest.settings
        if facts["method"] == "index":  # Its ledger has one entry for each document.
            facts = {"documents": len(snapshot.array("ledger-counts"))} | facts
        if "stemmer" in manifest.arrays:
            facts["stemmer_used"] = snapshot.array("stemmer").tobytes().decode()
        facts |= {f"{name}_used": each for name, each in manifest.tools.items()}
        facts |= {
            "exclude": len(facts["exclude"]),  # The words themselves appear in no result.
            "phrases": list(snapshot.origin().text.phrases),
            "has_vectors": snapshot.has_vectors,
            "read_out_version": manifest.read_out_version,
            "changed_since_training": manifest.changed,
            "bytes": snapshot.nbytes,
            "format_version": manifest.version,
        }
    if args.json:
        print_json(facts)
    else:
        print_table(
            (name, f"{len(value)} listed" if isinstance(value, list) else value)
            for name, value in facts.items()
        )
