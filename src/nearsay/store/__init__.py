"""A model on disk: its manifest and the upgrade of older ones, its arrays, and atomic saves."""
