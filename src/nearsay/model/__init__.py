"""A model: its settings, its tally, and how it is trained and stored."""
