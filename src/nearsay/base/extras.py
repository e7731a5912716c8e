"""Import a library that belongs to one of the optional extras."""

import importlib
from typing import Any

from nearsay.base.errors import NearsayError


class MissingExtraError(NearsayError, ImportError):
    """A feature needs a library that is not installed."""


def require(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"This needs {error.name}, which is not installed. "
            f'In the nearsay folder, run: pip install ".[{extra}]"'
        ) from None
