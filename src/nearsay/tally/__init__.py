"""Additive integer state: a row of sums for each word, and a ledger of the text seen."""
