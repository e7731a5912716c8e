"""Jobs done with models and vectors."""
