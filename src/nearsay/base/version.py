"""The release, apart from the top package, which imports every layer."""

__version__ = "0.2.0"
