"""Progress on stderr: a bar in a terminal or a notebook, and a line now and then in a log."""

import sys
import time
from typing import Any, Self

from nearsay.cli.display import say

_QUIET_SECONDS = 0.3
_LOG_SECONDS = 3.0


class Bars:
    """A ``Progress`` that shows each stage's rate and time left."""

    def __init__(self) -> None:
        self._starts: dict[str, float] = {}
        self._last_call = time.monotonic()
        self._next_draw = self._last_call + (_QUIET_SECONDS if self._is_live() else _LOG_SECONDS)
        self._live: Any = None

    def _is_live(self) -> bool:
        return sys.stderr.isatty()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def __call__(self, stage: str, done: float, total: float | None) -> None:
        now = time.monotonic()
        start, self._last_call = self._starts.setdefault(stage, self._last_call), now
        if done == total:
            del self._starts[stage]
            self.__exit__()
        elif now >= self._next_draw and done:
            rate = done / max(now - start, 1e-3)
            amount = (
                f"{done / total:4.0%}"
                if total
                else f"{done / 1e6:,.0f} MB"
                if stage == "Reading"
                else f"{done:,}"
            )
            speed = f"{rate / 1e6:,.1f} MB/s" if stage == "Reading" else f"{rate:,.1f} steps/s"
            left = f", {(total - done) / rate:,.0f} s left" if total else ""
            self._draw(stage, done, total, f"{amount}, {speed}{left}")
            self._next_draw = now + (0.1 if self._is_live() else _LOG_SECONDS)

    def _draw(self, stage: str, done: float, total: float | None, figures: str) -> None:
        if not self._is_live():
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


class NotebookBars(Bars):
    """The same figures on one line of a cell's output, which needs no widgets."""

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return NotebookBars, ()

    def _is_live(self) -> bool:
        return True

    def __call__(self, stage: str, done: float, total: float | None) -> None:
        if not self._starts:  # A model keeps its bars, and may have lain idle.
            self._last_call = time.monotonic()
        super().__call__(stage, done, total)

    def __exit__(self, *_: object) -> None:
        if self._live:
            print("\r" + " " * 79 + "\r", end="", flush=True)
            self._live = None

    def _draw(self, stage: str, done: float, total: float | None, figures: str) -> None:
        self._live = "█" * round(20 * done / total if total else 0)
        self._live = self._live.ljust(20, "░")
        print(f"\r{stage:<10} {self._live} {figures}".ljust(80), end="", flush=True)
