"""Answer a file of queries as a TREC run, which ``trec_eval`` and its kin score."""

from dataclasses import dataclass
from typing import Any

from nearsay.base.errors import InputError
from nearsay.base.output import PathLike, check_output, printable, replacing
from nearsay.corpus.documents import read_documents
from nearsay.corpus.options import Reading
from nearsay.model.index import Index


@dataclass(frozen=True)
class Run:
    """How many ``queries`` there were, and how many were ``answered`` with any document."""

    queries: int
    answered: int


def _column(id: str) -> str:
    if id.split() != [id] or printable(id) != id:
        raise InputError(f'A TREC run cannot hold the id "{id}": spaces divide its columns. Use other ids.')
    return id


def write_run(index: Index, queries: Any, path: PathLike, *, topn: int = 10, force: bool = False) -> Run:
    """Write the best documents for each query. Queries are read as documents are, with their ids."""
    seen, answered = set[str](), 0
    with replacing(check_output(path, rb"\S+ Q0 \S+ 1 \S+ nearsay\n", force)) as file:
        for query in read_documents(queries, Reading()):
            if query.id in seen:
                raise InputError(f'The id "{query.id}" is on two queries. Give each its own.')
            seen.add(name := _column(query.id))
            if found := index.search(query.text, topn):
                answered += 1
            for rank, (id, score) in enumerate(found, 1):
                file.write(f"{name} Q0 {_column(id)} {rank} {score:.6f} nearsay\n".encode())
    return Run(len(seen), answered)
