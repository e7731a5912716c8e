"""Progress on stderr: a bar in a terminal, and a line now and then in a log."""

import sys
from typing import Any, Self

from nearsay.base.meter import Meter
from nearsay.cli.display import say

_LOG_SECONDS = 3.0


class Bars(Meter):
    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._live: Any = None
        if self._is_terminal:
            super().__init__()
        else:
            super().__init__(_LOG_SECONDS, _LOG_SECONDS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def clear(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def draw(self, stage: str, done: float, total: float | None, figures: str) -> None:
        if not self._is_terminal:
            return say(f"{stage}: {figures.strip()}")
        from rich.columns import Columns
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar

        if not self._live:
            self._live = Live(
                console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
            )
            self._live.start()
        self._live.update(
            Columns([f"{stage:<10}", ProgressBar(total, done, width=30), figures]), refresh=True
        )
