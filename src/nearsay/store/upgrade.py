"""What older models meant, in today's terms. No other code knows of older formats."""

from typing import Any

VERSION = 2

# The settings that version 1 lacked, with what its models meant. A new setting needs a line here.
_TALLY: dict[str, Any] = {
    "items": "exact",
}
_SPECTRAL_TALLY: dict[str, Any] = {
    "repeats": "count",
}
_READ_OUT: dict[str, Any] = {
    "exclude": [],
    "max_words": None,
}

IMPLIED = _TALLY | _SPECTRAL_TALLY | _READ_OUT
"""The fingerprint leaves out a setting that has this value, so a new setting changes no older fingerprint."""


def upgrade(manifest: dict[str, Any]) -> dict[str, Any]:
    """A manifest of version 1 as version 2. The arrays stay as they are."""
    tally = manifest["settings"] | _TALLY
    read_out = {"min_count": tally.pop("min_count")} | _READ_OUT
    if tally["method"] == "spectral":
        # Version 1 could leave n-grams open, and noted beside the settings how that had come out.
        tally |= _SPECTRAL_TALLY | {"ngrams": manifest["ngrams"]}
        read_out |= {name: tally.pop(name) for name in ("dim", "seed", "ngrams")}
    return {name: manifest[name] for name in ("version", "data", "summary", "arrays")} | {
        "tally_settings": tally,
        "read_out_settings": read_out,
        "read_out_version": 1,
        "hidden_rows": [],
        "tools": {},
        "changed": None,
    }
