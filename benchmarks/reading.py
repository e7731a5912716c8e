"""How fast input is read: a Wikipedia dump beside gensim, and what many cores could not share."""

import bz2
import gzip
import json
import os
import subprocess
import sys
import time

from common import Bench, header, row
from measure import measure

SAMPLE = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
EXTRACT = """
import sys
from gensim.corpora import WikiCorpus
for text in WikiCorpus(sys.argv[1], processes=int(sys.argv[2]), dictionary={}).get_texts():
    pass
"""
# The command itself, which on leaving notes the CPU time of its main thread and of all of them.
TIMED = """
import json, pathlib, sys, time
from nearsay.cli import main
figures = pathlib.Path(sys.argv.pop(1))
try:
    main(sys.argv[1:])
finally:
    figures.write_text(json.dumps({"main": time.thread_time(), "all": time.process_time()}))
"""


def dump(bench):
    """The real pages that gensim ships, eight times over."""
    from gensim.test.utils import datapath

    def chunks():
        with bz2.open(datapath(SAMPLE)) as file:
            xml = file.read()
        start, stop = xml.index(b"<page>"), xml.rindex(b"</page>") + len(b"</page>")
        parts = [xml[:start], *[xml[start:stop]] * 8, b"</mediawiki>\n"]
        return [bz2.compress(b"".join(parts))]

    return bench.made("dump.xml.bz2", chunks)


def dumps(bench):
    """A dump of 49 MB: gensim only extracts and tokenises its text, and nearsay trains and saves a model."""
    path, cores = dump(bench), len(os.sched_getaffinity(0))
    bench.train(path, "dump")  # Compiles the kernels.
    ours = bench.train(path, "dump", repeat=bench.args.repeat)[0]
    theirs = measure(sys.executable, "-c", EXTRACT, path, cores, repeat=bench.args.repeat)
    header("Command", "Seconds")
    row(f"gensim's `WikiCorpus.get_texts`, {cores} processes", theirs["seconds"])
    row("`nearsay train`", ours["seconds"])
    row("Ratio", theirs["seconds"] / ours["seconds"])


def timed(bench, sources, threads):
    figures, model = bench.work / "times.json", bench.work / "serial.nearsay"
    command = [sys.executable, "-c", TIMED, figures, "train", *sources, "-o", model, "--threads", threads]
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stderr=subprocess.DEVNULL)
    return json.loads(figures.read_text()) | {"wall": time.perf_counter() - start}


def serial(bench):
    """The time in which only one thread can work, for the whole command on wiki-all.

    On two threads it is taken in two ways. "Main thread" is the CPU time of all that is handed to no
    other thread, start-up included. "Idle" is how long one of the two cores had nothing to do. Both are
    shares of one thread's time on the plain files.
    """
    plain = [bench.corpus(f"wiki-{i}") for i in range(1, 5)]
    packed = [
        bench.made(f"{path.name}.gz", lambda path=path: [gzip.compress(path.read_bytes(), 6)])
        for path in plain
    ]
    header("Files", "One thread, s", "Two threads, s", "Main thread, s", "Share, %", "Idle, s", "Share, %")
    one = timed(bench, plain, 1)["wall"]
    for name, sources in (("plain", plain), ("gzip", packed)):
        two = timed(bench, sources, 2)
        idle = 2 * two["wall"] - two["all"]
        row(name, one, two["wall"], two["main"], 100 * two["main"] / one, idle, 100 * idle / one)


if __name__ == "__main__":
    Bench(__doc__, [dumps, serial], repeat={"type": int, "default": 3}).run()
