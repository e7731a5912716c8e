"""Word vectors: search, analogy, import and export. Importing this loads NumPy and no more."""
