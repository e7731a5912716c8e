"""Everything, apart from the text, that decides what a model's vectors are.

Tally settings decide the sum, so two models add only if theirs agree. Read-out settings decide the
vectors, and can change without the text.
"""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from nearsay.base.errors import SettingError, check_choice
from nearsay.base.progress import log
from nearsay.methods import METHODS
from nearsay.methods.index import Indexing
from nearsay.methods.method import Method
from nearsay.methods.spectral import Spectral
from nearsay.text.lists import stop_list
from nearsay.text.settings import TextSettings
from nearsay.vectors.selection import Selection

NAMES = (
    "method",
    *{field.name: None for kind in (*METHODS.values(), TextSettings, Selection) for field in fields(kind)},
)
"""The settings of all methods."""


@dataclass(frozen=True)
class Settings:
    method: Method
    text: TextSettings
    selection: Selection

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "Settings":
        """Exactly these values, as a manifest holds them, and defaults for the rest."""
        rest = dict(values)
        name = rest.pop("method", Spectral.name)
        check_choice("method", name, METHODS)
        kinds = (METHODS[name], TextSettings, Selection)
        known = [[field.name for field in fields(kind)] for kind in kinds]
        method, text, selection = ({each: rest.pop(each) for each in own if each in rest} for own in known)
        if rest:
            listed = ", ".join(each for own in known for each in own)
            raise SettingError(f"{name} has no setting {', '.join(rest)}. Its settings are {listed}.")
        own = METHODS[name](**method)
        if not own.kind.is_text:  # Items stay as given, and so must a query for one.
            text.setdefault("tokenizer", "spaces")
        return cls(own, TextSettings(**text), Selection(**selection))

    @classmethod
    def chosen(cls, options: Mapping[str, Any], like: Mapping[str, Any]) -> "Settings":
        """A user's ``options``, with the rest as in ``like``. One that would have no effect is refused."""
        options = {
            name: value.item() if isinstance(value, np.generic) else value for name, value in options.items()
        }
        settings = cls.of({**like, **options})
        if not settings.method.kind.is_text:
            settings = cls.of({"items": "text", **like, **options})
        settings._refuse_unused(options)
        if stop_words := getattr(settings.method, "stop_words", ()) if "stop_words" in options else ():
            return cls.of(settings.flat() | {"stop_words": stop_list(stop_words, settings.text)})
        return settings

    def _refuse_unused(self, options: Mapping[str, Any]) -> None:
        values, defaults = self.flat(), self._defaults()
        causes = dict.fromkeys(self.method.kind.unused, f"context is {self.method.context}")
        if not self.text.normalizes:
            causes.setdefault("lemmatize", f"tokenizer is {self.text.tokenizer}, which changes no token")
        for name, cause in causes.items():
            if name in options and values[name] != defaults[name]:
                raise SettingError(f"{name} would have no effect, since {cause}. Leave it out.")

    def _defaults(self) -> dict[str, Any]:
        return Settings.of({"method": self.method.name, "context": self.method.context}).flat()

    @property
    def min_count(self) -> int:
        return self.selection.min_count

    def flat(self) -> dict[str, Any]:
        parts = (self.method, self.text, self.selection)
        values = {field.name: getattr(part, field.name) for part in parts for field in fields(part)}
        return {"method": self.method.name, **values}

    def of_read_out(self) -> dict[str, Any]:
        own = [field.name for field in fields(self.method) if field.metadata.get("read_out")]
        return {name: getattr(self.method, name) for name in own} | vars(self.selection)

    def of_tally(self) -> dict[str, Any]:
        read_out = self.of_read_out()
        return {name: value for name, value in self.flat().items() if name not in read_out}

    def with_read_out(self, changes: Mapping[str, Any]) -> "Settings":
        """The same tally settings, and other read-out settings."""
        allowed = self.of_read_out()
        if fixed := [name for name in changes if name not in allowed]:
            remedy = f"For another {fixed[0]}, train again." if fixed[0] in self.flat() else ""
            raise SettingError(
                f"A {self.method.name} model can change only {', '.join(allowed)} without its text, "
                f"and not {fixed[0]}. {remedy}".strip()
            )
        return Settings.chosen(changes, self.flat())

    def check_addable(self, other: "Settings") -> None:
        """Refuse to add or subtract a model whose tally settings differ, and say what would mend that."""
        mine, theirs = self.of_tally(), other.of_tally()
        if mine == theirs:
            return
        if isinstance(self.method, Indexing) != isinstance(other.method, Indexing):
            raise SettingError(
                "One of the two is an index, which adds only to another. Make both with nearsay index."
            )
        if mine["method"] == theirs["method"]:
            names = shown = _differing(mine, theirs)
        else:
            defaults = self._defaults() | {"method": None, "context": Method.context}
            names, shown = _differing(mine, defaults), ["method"]
        flags = " ".join(_flag(name, mine[name]) for name in names if mine[name] not in (None, ()))
        remedies = [f"with {flags}"] if flags else []
        remedies += [_without(name) for name in names if mine[name] in (None, ())]
        raise SettingError(
            f"The models' settings differ: {_contrast(shown, mine, theirs)}. Train the second "
            f"{' and '.join(remedies)}, or with --like and the first model."
        )

    def for_sum(self, other: "Settings") -> "Settings":
        """The settings of the sum of two models: the first's, hiding the words that either hides."""
        self.check_addable(other)
        mine, theirs = self.of_read_out(), other.of_read_out()
        if names := [name for name in _differing(mine, theirs) if name != "exclude"]:
            log.warning(f"The sum is read out as the first model is: {_contrast(names, mine, theirs)}.")
        exclude = self.selection.exclude + other.selection.exclude
        return replace(self, selection=replace(self.selection, exclude=exclude))


def _differing(first: Mapping[str, Any], second: Mapping[str, Any]) -> list[str]:
    return [name for name in first if first[name] != second[name]]


def _contrast(names: list[str], first: Mapping[str, Any], second: Mapping[str, Any]) -> str:
    def brief(value: object) -> str:
        if isinstance(value, tuple):
            return f"a list of {len(value)}"
        return "unset" if value is None else str(value)

    return "; ".join(
        f"{name} is {brief(first[name])} in the first and {brief(second[name])} in the second"
        for name in names
    )


def _flag(name: str, value: object) -> str:
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    if (name, value) == ("tokenizer", "custom"):
        return "tokenizer=FUNCTION"
    return f"--{flag} FILE" if isinstance(value, tuple) else f"--{flag} {shlex.quote(str(value))}"


def _without(name: str) -> str:
    # Stop words are the one list that is not empty by default.
    return "with --stop-words none" if name == "stop_words" else f"without --{name.replace('_', '-')}"
