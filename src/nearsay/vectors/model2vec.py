"""A folder that the ``model2vec`` package loads, and whose ``encode`` follows ``text_vectors``."""

import json
import re
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from nearsay.base.arrays import Array, spans
from nearsay.base.errors import NearsayWarning
from nearsay.base.extras import require
from nearsay.text.characters import UNSPACED_SCRIPTS
from nearsay.text.settings import TextSettings
from nearsay.vectors.archives import narrowed, safetensors_file
from nearsay.vectors.splitting import splitter
from nearsay.vectors.table import Origin, Table
from nearsay.vectors.texts import contributions, settings_of

MARK = b'"base_model_name": "nearsay"'
"""What the ``config.json`` of our exports holds."""

_IS_UNSPACED_WORD = re.compile(f"[{UNSPACED_SCRIPTS}]{{2,}}").fullmatch
_MODULES = [
    {"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"},
    {"idx": 1, "name": "1", "path": "1_Normalize", "type": "sentence_transformers.models.Normalize"},
]


def _inflections(settings: TextSettings, rows: dict[str, int]) -> dict[str, int]:
    """The forms in the lemmatiser's dictionary whose lemmas have a row."""
    factory = require("simplemma.strategies", "lemmas").DefaultDictionaryFactory()
    forms = list(factory.get_dictionary(settings.lemmatize))
    if settings.lowercase:
        forms = list(dict.fromkeys(map(str.lower, forms)))
    pairs = zip(forms, settings.finish(forms), strict=True)
    return {form: rows[lemma] for form, lemma in pairs if lemma in rows}


def _tokenizer(tokens: list[str], phrases: list[str], settings: TextSettings) -> Any:
    """The last of ``tokens`` stands for every unknown word."""
    library = require("tokenizers", "export")
    tokenizer = library.Tokenizer(
        library.models.WordLevel({token: at for at, token in enumerate(tokens)}, tokens[-1])
    )
    tokenizer.normalizer, tokenizer.pre_tokenizer = splitter(settings)
    # Added tokens are found before the text is split, the longest first. That joins phrases, and lets
    # the vocabulary stand in for the dictionary that splits Chinese, Japanese and Thai.
    whole = [library.AddedToken(phrase, single_word=True) for phrase in phrases]
    if settings.tokenizer == "terms":
        whole += map(library.AddedToken, filter(_IS_UNSPACED_WORD, tokens))
    tokenizer.add_tokens(whole)
    return tokenizer


def _tensors(table: Table, rows: Array, dtype: str) -> dict[str, Array]:
    """The vector of each token, given its row. The last token is the unknown word, and gets zeros."""
    # Only newer readers know that tokens can share a vector, so a few that do get copies.
    is_shared = len(rows) > 1.25 * len(table.keys) + 1
    stored = np.arange(len(table.keys)) if is_shared else rows[:-1]
    matrix = np.zeros((len(stored) + 1, table.matrix.shape[1]), np.float32)
    for span in spans(len(stored), 4096):
        matrix[span] = contributions(table, stored[span])
    arrays = narrowed(matrix, dtype)
    tensors = {"embeddings": arrays["vectors"]}
    if is_shared:
        tensors["mapping"] = rows
    if "scales" in arrays:
        tensors["weights"] = arrays["scales"][rows] if is_shared else arrays["scales"]
    return tensors


def files(table: Table, origin: Origin | None, dtype: str) -> dict[str, Iterable[bytes]]:
    """The content of each file of the folder, by name."""
    require("safetensors", "export")  # Before any work is done.
    settings, size = settings_of(table, origin), len(table.keys)
    if settings.tokenizer == "custom":
        message = (
            "model2vec cannot run your own tokenizer, so the export splits at white space. Give it tokens."
        )
        warnings.warn(message, NearsayWarning, stacklevel=4)
    rows: dict[str, int] = {}
    for row, key in enumerate(table.keys):
        rows.setdefault(str(key), row)
    written = {settings.normalize(phrase): phrase for phrase in settings.phrases}
    phrases = {phrase: rows[key] for key, phrase in written.items() if key in rows and phrase != key}
    rows |= phrases
    if settings.lemmatize is not None and settings.normalizes:
        rows |= _inflections(settings, rows)
    unknown = "[UNK]"
    while unknown in rows:
        unknown += "_"
    rows[unknown] = size

    config = {
        "model_type": "model2vec",
        "architectures": ["StaticModel"],
        "base_model_name": "nearsay",
        "hidden_dim": table.matrix.shape[1],
        "embedding_dtype": dtype,
        "normalize": True,
        "max_length": None,
    }
    return {
        "config.json": [json.dumps(config, indent=2).encode()],
        "modules.json": [json.dumps(_MODULES, indent=2).encode()],
        "tokenizer.json": [_tokenizer(list(rows), list(phrases), settings).to_str().encode()],
        "model.safetensors": safetensors_file(_tensors(table, np.array(list(rows.values())), dtype)),
    }
