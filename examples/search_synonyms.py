"""Mine synonyms for a search engine, add a later batch of text, then forget some of it.

Usage: python search_synonyms.py RECORDS.jsonl   (each record has a "text" field)
"""

import json
import sys
from pathlib import Path

import nearsay

texts = [json.loads(line)["text"] for line in Path(sys.argv[1]).read_bytes().splitlines()]
first, later = texts[: len(texts) // 2], texts[len(texts) // 2 :]
withdrawn, kept = later[:100], later[100:]

phrases = [phrase.text for phrase in nearsay.find_phrases(first, wrapped=True)]
nearsay.train(first, phrases=phrases, wrapped=True).save("news.nearsay")

with nearsay.edit("news.nearsay") as model:
    model.update(later, wrapped=True)
    model.forget(withdrawn, wrapped=True)

afresh = nearsay.train(first + kept, phrases=phrases, wrapped=True)
print("The same as training afresh:", model.fingerprint == afresh.fingerprint)

pairs = nearsay.synonyms(model)
nearsay.write_synonyms(pairs, "review.tsv", phrases=True)
print(f"{len(pairs)} pairs to review, such as {pairs[0][:2]}")

# Here a person deletes the rows that are wrong.
nearsay.write_synonyms(nearsay.read_synonyms("review.tsv"), "synonyms.txt", "solr")
