"""Files, formats and iterables, as blocks of UTF-8."""
