"""Gather baskets from rows of (basket, item) that come in any order, in bounded memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

from nearsay.base.errors import InputError, NearsayError
from nearsay.base.keys import spell
from nearsay.corpus.fields import Row, is_missing
from nearsay.corpus.pieces import MAX_BASKET
from nearsay.corpus.summary import Summary

# What R, pandas, spreadsheets and databases write in an empty cell. As a basket, any would join unrelated rows.
_NOTHING = frozenset(["", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N"])


def pairs(rows: Iterable[Row], name: str, summary: Summary) -> Iterator[tuple[str, str]]:
    """Each row's basket and the spelling of its item."""
    for number, (basket, item) in enumerate(rows, 1):
        basket, item = _cell(basket), _cell(item)
        if basket is None or item is None:
            summary.skip("rows with no basket or no item", f"record {number} of {name}")
            continue
        try:
            yield str(basket), spell(item)
        except InputError as error:
            raise InputError(f"Record {number} of {name} cannot be read. {error}") from None


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return None if (value := value.strip()) in _NOTHING else value
    if is_missing(value):
        return None
    # A column of whole numbers with one missing becomes floats, in pandas and in what it writes.
    return int(value) if isinstance(value, float) and value.is_integer() else value


def grouped(rows: Iterable[tuple[str, str]]) -> Iterator[list[str]]:
    """The items of each basket. SQLite sorts the rows, in temporary files once they pass a few megabytes."""
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as store:
            store.executescript(
                "PRAGMA temp_store = FILE; PRAGMA journal_mode = OFF; CREATE TABLE rows (basket, item)"
            )
            store.executemany("INSERT INTO rows VALUES (?, ?)", rows)
            for basket, group in groupby(store.execute("SELECT * FROM rows ORDER BY basket"), itemgetter(0)):
                items = [item for _, item in islice(group, MAX_BASKET + 1)]
                if len(items) > MAX_BASKET:
                    raise InputError(
                        f'The basket "{basket[:40]}" holds more than the limit of {MAX_BASKET:,} items. '
                        "Check that --basket names the field of the order, or split that basket."
                    )
                yield items
    except UnicodeError as error:
        raise InputError(f"A basket's or an item's name is not whole text: {error}") from None
    except sqlite3.Error as error:
        raise NearsayError(
            f"Cannot sort the rows by basket ({error}). Point TMPDIR at a disk with more room."
        ) from None
