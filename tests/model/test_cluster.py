import json
import os
import textwrap

import psutil
import pytest
from dask.sizeof import sizeof
from distributed import Client, LocalCluster
from helpers import METHODS, OF_ITEMS, documents, source_of, write

import nearsay
from nearsay.model import cluster
from nearsay.model.cluster import workers

TEXTS = documents(2500, seed=4)
LOCAL = {"threads_per_worker": 1, "processes": True, "dashboard_address": "127.0.0.1:0"}


@pytest.fixture(scope="module")
def client():
    options = LOCAL | {"n_workers": 2}
    with LocalCluster(host="127.0.0.1", scheduler_port=0, **options) as local, Client(local) as client:
        yield client


@pytest.mark.parametrize("name", ["spectral", "dvrs", "ri-document", "beagle"])
def test_parts_of_one_file_sum_to_the_same_model(client, tmp_path, name):
    path, shards = write(tmp_path / "big.txt", TEXTS), []
    expected = nearsay.train(path, **METHODS[name]).fingerprint
    model = nearsay.train(path, cluster=client, progress=lambda *step: shards.append(step), **METHODS[name])
    assert model.fingerprint == expected
    assert max(total for stage, _, total in shards if stage == "Shards") > 2
    assert (model.last_read.files, model.last_read.bytes) == (1, path.stat().st_size)


@pytest.mark.parametrize("name", [*OF_ITEMS, "spectral-document"])
def test_every_kind_of_context_from_a_file_and_from_python(client, tmp_path, name):
    settings, path = (METHODS | OF_ITEMS)[name], tmp_path / "big.jsonl"
    source = source_of(TEXTS[:900], settings)
    fields = (
        (lambda each: dict(zip(("item", "context", "count"), each, strict=True)))
        if "observ" in name
        else lambda each: {"text": each}
    )
    path.write_text("".join(json.dumps(fields(each)) + "\n" for each in source))
    model = nearsay.train(path, cluster=client, **settings)
    assert model.fingerprint == nearsay.train(source, **settings).fingerprint
    model.forget(source[300:], cluster=client)
    assert model.fingerprint == nearsay.train(source[:300], **settings).fingerprint


def test_the_command_line_takes_an_address(client, tmp_path, cli):
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS))
    address = client.scheduler.address
    cli(
        "train",
        tmp_path / "a.jsonl",
        write(tmp_path / "b.txt", TEXTS[:9]),
        "-o",
        tmp_path / "m",
        "--cluster",
        address,
    )
    info = cli("forget", tmp_path / "m", tmp_path / "b.txt", "--cluster", address, "--json")
    assert info["fingerprint"] == nearsay.train(TEXTS).fingerprint


def test_a_generator_is_streamed_to_the_workers(client, monkeypatch):
    monkeypatch.setattr(cluster, "_STREAMED_SHARD", 1)
    monkeypatch.setattr("nearsay.corpus.source.BLOCK_BYTES", 1)
    monkeypatch.setattr("nearsay.corpus.pieces._STEP", 30_000)
    texts = [*TEXTS, " ".join(TEXTS).replace("\n", " ")]
    assert nearsay.train(iter(texts), cluster=client).fingerprint == nearsay.train(texts).fingerprint


def test_the_rows_of_a_basket_may_lie_in_several_files(client, tmp_path):
    (tmp_path / "a.csv").write_text("order,item\n1,tea\n2,jam\n,lost\n")
    (tmp_path / "b.csv").write_text("order,item\n2,tea\n1,rye\n")
    options = {"context": "basket", "min_count": 1}
    model = nearsay.train(tmp_path, cluster=client, basket="order", field="item", **options)
    assert model.fingerprint == nearsay.train([["tea", "rye"], ["jam", "tea"]], **options).fingerprint
    assert model.last_read.skipped == {"rows with no basket or no item": 1}


def test_a_worker_may_be_killed(client, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_LARGEST_SHARD", 30_000)
    path, victims = write(tmp_path / "big.txt", TEXTS), list(client.run(os.getpid).values())[:1]

    def kill_once(stage, done, total):
        if stage == "Shards" and done > 5 and victims:
            psutil.Process(victims.pop()).kill()

    assert (
        nearsay.train(path, cluster=client, progress=kill_once).fingerprint == nearsay.train(path).fingerprint
    )
    assert not victims


def test_the_sum_comes_in_ranges_and_dask_knows_their_size(client, tmp_path, spilled):
    path, steps = write(tmp_path / "big.txt", TEXTS), []
    model = nearsay.train(path, cluster=client, progress=lambda *step: steps.append(step))
    assert max(total for stage, _, total in steps if stage == "Adding") == len(spilled) > 1
    part = model.part
    assert (
        sizeof(workers.Counted(None, part)) > sizeof(workers.Slice(part.rows, part.counts)) > part.rows.nbytes
    )


def test_an_adaptive_cluster_may_start_with_no_workers(tmp_path, caplog):
    options = LOCAL | {"n_workers": 0}
    with (
        LocalCluster(host="127.0.0.1", scheduler_port=0, **options) as local,
        Client(local, set_as_default=False) as own,
    ):
        local.adapt(minimum=0, maximum=1, interval="100ms", wait_count=100)
        assert nearsay.train(TEXTS[:99], cluster=own).fingerprint == nearsay.train(TEXTS[:99]).fingerprint
    assert "Waiting for the cluster's first worker" in caplog.text


def test_no_text_gives_an_empty_sum(client):
    assert nearsay.Model().update(["..."], cluster=client).tokens == 0


def test_a_worker_reports_bad_input(client, tmp_path):
    (tmp_path / "bad.txt").write_bytes(b"caf\xe9 noir")
    with pytest.raises(nearsay.InputError, match="--encoding"):
        nearsay.train(tmp_path / "bad.txt", cluster=client)


def test_wrapped_text_warns_from_a_worker_and_is_cut_only_where_it_may_be(client, tmp_path):
    path = write(tmp_path / "book.txt", [textwrap.fill(text, 70) for text in TEXTS])
    with pytest.warns(nearsay.NearsayWarning, match="hard-wrapped"):
        nearsay.train(path, cluster=client)
    for context in ("window", "document"):
        there, here = (
            nearsay.train(path, wrapped=True, context=context, cluster=each) for each in (client, None)
        )
        assert there.fingerprint == here.fingerprint
