"""The peer all-MiniLM-L6-v2 (Reimers and Gurevych), in its ONNX form, which is downloaded on first use."""

import hashlib

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

NAME = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256  # As sentence-transformers sets it for this model.


class MiniLM:
    def __init__(self, threads=0):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(hf_hub_download(NAME, "onnx/model.onnx"), options)
        self.tokenizer = Tokenizer.from_file(hf_hub_download(NAME, "tokenizer.json"))
        self.tokenizer.enable_truncation(MAX_TOKENS)
        self.tokenizer.no_padding()

    def embed(self, texts):
        """Unit vectors, by mean pooling. One text at a time needs no padding, which suits a CPU."""
        vectors = []
        for encoding in self.tokenizer.encode_batch(texts):
            ids = np.array([encoding.ids])
            inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
            vectors.append(self.session.run(None, inputs)[0][0].mean(axis=0))
        return np.array(vectors) / np.linalg.norm(vectors, axis=1, keepdims=True)

    def cached(self, texts, folder, step=250):
        """``embed``, with the vectors kept in ``folder`` for the next run."""
        parts = []
        for start in range(0, len(texts), step):
            some = texts[start : start + step]
            path = folder / f"minilm-{hashlib.sha256(repr(some).encode()).hexdigest()[:16]}.npy"
            if not path.exists():
                np.save(path, self.embed(some))
            parts.append(np.load(path))
        return np.concatenate(parts)
