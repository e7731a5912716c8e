"""The mistakes that a user can mend. The command line prints each as one message."""

from collections.abc import Collection
from numbers import Integral, Real


class NearsayError(Exception):
    """Base of every error that nearsay raises on purpose."""


class InputError(NearsayError, ValueError):
    """Text or a data file cannot be read as asked."""


class SettingError(NearsayError, ValueError):
    """A setting makes no sense, or two models' settings differ."""


class StoreError(NearsayError):
    """A saved model is missing, damaged or too new, or a path holds something else."""


class LedgerError(NearsayError, ValueError):
    """The text to forget is not in the model."""


class UnknownWordError(NearsayError, KeyError):
    """A word has no vector."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put the message in quotes.

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (str(self),)


class NearsayWarning(UserWarning):
    """Something was done as asked, but may not be what was meant."""


def check_range(name: str, value: object, low: float, high: float, *, whole: bool = True) -> None:
    """Refuse a setting that is not a number from ``low`` to ``high``."""
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high):  # type: ignore[operator]
        kind = "a whole number" if whole else "a number"
        raise SettingError(f"{name} must be {kind} from {low:,} to {high:,}, not {value!r}.")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    """Refuse a setting that is not one of ``choices``."""
    if value not in list(choices):
        raise SettingError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}.")
