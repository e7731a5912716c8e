"""Scores on analogies, word pairs and multiple choice, and the theory of random projection."""
