"""Tokens, sentences, paragraphs and vocabularies."""
