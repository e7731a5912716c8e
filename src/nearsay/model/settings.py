"""Everything, apart from the text, that decides what a model's vectors are."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from nearsay.base.errors import SettingError, check_choice, check_range
from nearsay.methods import METHODS, Method
from nearsay.text.settings import TextSettings
from nearsay.text.tokens import DOCUMENT, PARAGRAPH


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
        if settings.text.phrases and settings.method.context in ("basket", "observations"):
            raise SettingError(f"phrases need running text, and context is {settings.method.context}.")
        return settings

    def flat(self) -> dict[str, Any]:
        values = {
            field.name: getattr(part, field.name)
            for part in (self.method, self.text)
            for field in fields(part)
        }
        return {"method": self.method.name, "min_count": self.min_count, **values}

    @property
    def unit(self) -> int:
        """The stretch of text that no context crosses, and so the ledger's unit."""
        return PARAGRAPH if self.method.context == "window" else DOCUMENT

    @property
    def unit_name(self) -> str:
        return {"window": "paragraph", "observations": "observation"}.get(
            self.method.context, self.method.context
        )

    @property
    def ngrams(self) -> bool | None:
        """Whether spelling counts. None until the first text shows whether it is words or ids."""
        return getattr(self.method, "ngrams", False)

    def changed(self, **changes: Any) -> "Settings":
        return Settings.of(self.flat() | changes)

    def shared_with(self, other: "Settings") -> "Settings":
        """The settings of the sum of two models, which must agree."""
        mine, theirs = self.flat(), other.flat()
        if self.ngrams is None or other.ngrams is None:
            mine["ngrams"] = theirs["ngrams"] = other.ngrams if self.ngrams is None else self.ngrams
        names = (
            ["method"]
            if mine["method"] != theirs["method"]
            else [name for name in mine if mine[name] != theirs[name]]
        )
        if names:
            differences = "; ".join(
                f"{name} is {_brief(mine[name])} in one and {_brief(theirs[name])} in the other"
                for name in names
            )
            mendable = set(names) <= {"min_count", *self.method.read_out_settings}
            remedy = (
                "Change one with nearsay refresh, or read_out() in Python."
                if mendable
                else "Train both alike."
            )
            raise SettingError(f"The models' settings differ: {differences}. {remedy}")
        return other if self.ngrams is None else self


def _brief(value: object) -> str:
    return f"a list of {len(value)}" if isinstance(value, tuple) else str(value)
