"""How long work tells a watcher where it is. Drawing the bars is the command line's job."""

import logging
from collections.abc import Callable

log = logging.getLogger("nearsay")

Progress = Callable[[str, float, float | None], None]
"""Called with a stage's name, the work done in it, and its total if that is known."""


def silent(stage: str, done: float, total: float | None) -> None:
    """Report nothing."""
