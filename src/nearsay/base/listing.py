"""Name some keys in a message or a title."""

from collections.abc import Sequence


def listed(keys: Sequence[object], most: int = 5, quote: str = '"') -> str:
    shown = ", ".join(f"{quote}{key}{quote}" for key in keys[:most])
    return f"{shown} and {len(keys) - most:,} more" if len(keys) > most else shown
