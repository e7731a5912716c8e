"""A list and a dict that refuse to change. They compare, slice, copy and serialise as plain ones."""

from typing import Any, NoReturn, TypeVar

import numpy as np

from nearsay.base.arrays import Array

K = TypeVar("K")
V = TypeVar("V")


def _refuse(self: Any, *arguments: Any, **options: Any) -> NoReturn:
    raise TypeError(
        "The keys of Vectors are read-only. Change a .copy(), and pass it to nearsay.Vectors(keys, matrix)."
    )


class FrozenList(list[K]):
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse
    append = extend = insert = pop = remove = clear = sort = reverse = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self.copy(),)


class FrozenDict(dict[K, V]):
    __setitem__ = __delitem__ = __ior__ = _refuse
    pop = popitem = clear = update = setdefault = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.copy(),)


def read_only(array: Array) -> Array:
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view
