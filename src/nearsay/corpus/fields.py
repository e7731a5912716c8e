"""Find the wanted fields among those that a record has."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import Any, NamedTuple

from nearsay.base.errors import InputError

Row = tuple[Any, ...]

# A field that none of this many records has is taken to be misnamed.
_PATIENCE = 10_000


class Field(NamedTuple):
    """
    Attributes:
        names: What it may be called, the best first. Case and surrounding spaces matter only between rivals.
        remedy: What to say if it is absent. With none, it may be, and then its value is ``default``.
        is_count: Whether, in its absence, another field that holds a number may be meant.
    """

    names: tuple[str, ...]
    remedy: str | None = "Choose one with --field."
    default: Any = None
    is_count: bool = False


def is_missing(value: Any) -> bool:
    """Whether a value is one of the ways in which tables say that there is none."""
    return value is None or (isinstance(value, float) and value != value) or type(value).__name__ == "NAType"


def is_number(value: Any) -> bool:
    if isinstance(value, str):
        return bool(re.fullmatch(r"[-+]?\d[\d.,' ]*(e[-+]?\d+)?", value.strip(), re.IGNORECASE))
    return isinstance(value, Real) and not isinstance(value, bool)


def matches(names: Sequence[Any], field: Field) -> list[int]:
    """Where a field stands among ``names``."""
    for wanted in field.names:
        exact = [i for i, name in enumerate(names) if name == wanted]
        if found := exact or [
            i for i, name in enumerate(names) if str(name).strip().lower() == wanted.lower()
        ]:
            return found
    return []


def places(
    names: Sequence[Any], values: Sequence[Any], fields: Sequence[Field], where: str
) -> list[int | None]:
    """Where each field stands among ``names``, if it does. ``values`` are those of one record."""
    found = [matches(names, field) for field in fields]
    for field, at in zip(fields, found, strict=True):
        if len(at) > 1:
            raise InputError(f'{where} has {len(at)} fields named "{names[at[0]]}". Rename all but one.')
        if field.is_count and not at:
            for i, (name, value) in enumerate(zip(names, values, strict=False)):
                if name and [i] not in found and is_number(value):
                    raise InputError(
                        f'{where} has no field "{field.names[0]}", but its field "{name}" holds numbers. If they are '
                        f"the counts, pass --field {name}. To count each row once, pass --field item --field context."
                    )
    return [at[0] if at else None for at in found]


def require(names: Sequence[Any], fields: Iterable[Field], where: str) -> None:
    """Refuse ``names`` unless they hold each field that is needed."""
    for field in fields:
        if field.remedy and not matches(names, field):
            shown = ", ".join(f'"{str(name)[:30]}"' for name in names[:20]) or "none"
            raise InputError(
                f'{where} has no field "{field.names[0]}". Its fields are {shown}. {field.remedy}'
            )


def pick(
    records: Iterable[Mapping[Any, Any]], fields: Sequence[Field], name: str, is_start: bool
) -> Iterator[Row]:
    """The fields of each record. A record may lack any, but not all the records of a file."""
    layouts: dict[Row, list[tuple[Any, Any]]] = {}
    seen: dict[Any, None] = {}
    number = 0
    for number, record in enumerate(records, 1):
        names = tuple(record)
        if (layout := layouts.get(names)) is None:
            if len(layouts) > 1000:
                layouts.clear()
            found = places(names, list(record.values()), fields, name)
            layout = layouts[names] = [
                (_ABSENT if at is None else names[at], field.default)
                for at, field in zip(found, fields, strict=True)
            ]
            if number <= _PATIENCE:
                seen |= dict.fromkeys(names)
        if number == _PATIENCE and is_start:
            require(list(seen), fields, name)
        yield tuple([record.get(key, default) for key, default in layout])
    if 0 < number < _PATIENCE and is_start:
        require(list(seen), fields, name)


_ABSENT = object()
