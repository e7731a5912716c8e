"""Turn reports of progress into a rate and the time left, and show them in a notebook."""

import time
from abc import ABC, abstractmethod

_QUIET_SECONDS = 0.3
_BAR_WIDTH = 20


class Meter(ABC):
    """A ``Progress`` that draws after the first ``quiet`` seconds, and then every ``interval``."""

    def __init__(self, quiet: float = _QUIET_SECONDS, interval: float = 0.1) -> None:
        self._starts: dict[str, float] = {}
        self._last_call = time.monotonic()
        self._next_draw, self._interval = self._last_call + quiet, interval

    @abstractmethod
    def draw(self, stage: str, done: float, total: float | None, figures: str) -> None: ...

    @abstractmethod
    def clear(self) -> None: ...

    def __call__(self, stage: str, done: float, total: float | None) -> None:
        now = time.monotonic()
        start, self._last_call = self._starts.setdefault(stage, self._last_call), now
        if done == total:
            del self._starts[stage]
            self.clear()
        elif now >= self._next_draw and done:
            self.draw(stage, done, total, _figures(stage, done, total, done / max(now - start, 1e-3)))
            self._next_draw = now + self._interval


def _figures(stage: str, done: float, total: float | None, rate: float) -> str:
    if stage == "Reading":
        amount, speed = f"{done / 1e6:,.0f} MB", f"{rate / 1e6:,.1f} MB/s"
    else:
        amount, speed = f"{done:,}", f"{rate:,.1f} steps/s"
    if not total:
        return f"{amount}, {speed}"
    return f"{done / total:4.0%}, {speed}, {(total - done) / rate:,.0f} s left"


class NotebookMeter(Meter):
    """One line of a cell's output, which needs no widgets."""

    _is_drawn = False

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return NotebookMeter, ()

    def __call__(self, stage: str, done: float, total: float | None) -> None:
        if not self._starts:  # A model keeps its meter, and may have lain idle.
            self._last_call = time.monotonic()
        super().__call__(stage, done, total)

    def draw(self, stage: str, done: float, total: float | None, figures: str) -> None:
        self._is_drawn, bar = True, "█" * round(_BAR_WIDTH * done / total if total else 0)
        print(f"\r{stage:<10} {bar:░<{_BAR_WIDTH}} {figures}".ljust(80), end="", flush=True)

    def clear(self) -> None:
        if self._is_drawn:
            print("\r" + " " * 79 + "\r", end="", flush=True)
            self._is_drawn = False
