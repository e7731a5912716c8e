"""Everything, apart from the text, that decides what a model's vectors are."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from nearsay.base.errors import SettingError, check_choice, check_range
from nearsay.methods import METHODS
from nearsay.methods.method import Method
from nearsay.text.settings import TextSettings


@dataclass(frozen=True)
class Settings:
    method: Method
    text: TextSettings
    min_count: int

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> "Settings":
        """From one flat mapping, such as keyword arguments or a manifest."""
        rest = {
            name: value.item() if isinstance(value, np.generic) else value for name, value in options.items()
        }
        name, min_count = rest.pop("method", "spectral"), rest.pop("min_count", 5)
        check_choice("method", name, METHODS)
        check_range("min_count", min_count, 1, 2**62)
        own, text = (
            {field.name: rest.pop(field.name) for field in fields(kind) if field.name in rest}
            for kind in (METHODS[name], TextSettings)
        )
        if rest:
            known = ", ".join(field.name for kind in (METHODS[name], TextSettings) for field in fields(kind))
            raise SettingError(
                f"{name} has no setting {', '.join(rest)}. Its settings are {known}, min_count."
            )
        settings = cls(METHODS[name](**own), TextSettings(**text), min_count)
        if stop_words := getattr(settings.method, "stop_words", ()):
            # Listing "The" or "don’t" must stop the token that the text gives for it.
            spelled = map(replace(settings.text, lemmatize=None, phrases=()).normalize, stop_words)
            own["stop_words"] = [*stop_words, *filter(None, spelled)]
            settings = replace(settings, method=METHODS[name](**own))
        if settings.text.phrases and not settings.method.kind.is_text:
            raise SettingError(f"phrases need running text, and context is {settings.method.context}.")
        return settings

    def flat(self) -> dict[str, Any]:
        values = {
            field.name: getattr(part, field.name)
            for part in (self.method, self.text)
            for field in fields(part)
        }
        return {"method": self.method.name, "min_count": self.min_count, **values}

    def changed(self, **changes: Any) -> "Settings":
        return Settings.of(self.flat() | changes)

    def check_equal(self, other: "Settings") -> None:
        """Refuse to add or subtract models whose settings differ."""
        mine, theirs = self.flat(), other.flat()
        names = (
            ["method"] if mine["method"] != theirs["method"] else [n for n in mine if mine[n] != theirs[n]]
        )
        if names:
            each = (f"{n} is {_brief(mine[n])} in one and {_brief(theirs[n])} in the other" for n in names)
            remedy = "Train both alike."
            if set(names) <= {"min_count", *self.method.read_out_settings}:
                remedy = "Change one with nearsay refresh, or read_out() in Python."
            raise SettingError(f"The models' settings differ: {'; '.join(each)}. {remedy}")


def _brief(value: object) -> str:
    return f"a list of {len(value)}" if isinstance(value, tuple) else "unset" if value is None else str(value)
