"""Where running text may be cut, so that its pieces give the same tokens as the whole."""

import re

# Text is cut where the tokeniser remembers nothing: after white space, and at a line end if it can be.
_CUTS = [
    re.compile(f".*{cut}", re.S)
    for cut in (r"[\r\n](?=\S)", r"[ \t](?=\S)", r"[\s,;:!?/|()。、，！？-](?=[^\W_])")
]


def last_cut(text: str) -> int:
    """The last of the best places to cut a text whose rest is yet to come, or 0 if there is none."""
    return next((match.end() for pattern in _CUTS if (match := pattern.match(text))), 0)
