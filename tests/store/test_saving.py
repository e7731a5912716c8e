"""Nothing is lost: real processes are killed, starved of disk, and run side by side."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import command, documents, python, write

import nearsay
from nearsay.store.manifest import canonical_json, digest

MORE = documents(100, seed=9)
posix = pytest.mark.skipif(os.name != "posix", reason="needs fork, signals and resource limits")

# Forks a writer for each call that a save makes to the file system, and signals it at that call.
SIGNAL_AT_EACH_STEP = """
import itertools, os, shutil, signal, sys, nearsay
signal.signal(signal.SIGINT, signal.default_int_handler)
saved, more, folder, number, is_new = sys.argv[1:]
model = nearsay.load(saved, threads=1)
model.update(more)
model.vectors.vectors
for step in itertools.count():
    target = f"{folder}/{step}/m"
    os.makedirs(os.path.dirname(target)) if is_new else shutil.copytree(saved, target)
    if not (child := os.fork()):
        steps = itertools.count()
        events = {"open", "os.mkdir", "os.rename", "os.remove", "os.rmdir"}
        is_due = lambda event: event in events and next(steps) == step
        sys.addaudithook(lambda event, _: is_due(event) and os.kill(os.getpid(), int(number)))
        try:
            model.save(target)
        except KeyboardInterrupt as error:
            open(f"{folder}/{step}.said", "w").write(" ".join(getattr(error, "__notes__", ())))
            os._exit(1)
        os._exit(0)
    if not os.waitpid(child, 0)[1]:
        break
"""


@posix
@pytest.mark.parametrize("is_new", ["", "new"])
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_a_signal_at_any_step_leaves_the_old_model_or_the_new(saved, tmp_path, texts, name, is_new):
    run = python(
        SIGNAL_AT_EACH_STEP,
        saved,
        write(tmp_path / "more.txt", MORE),
        tmp_path / "runs",
        int(getattr(signal, name)),
        is_new,
    )
    assert run.returncode == 0, run.stderr
    new, outcomes = nearsay.train(texts + MORE, dim=32), []
    for folder in filter(Path.is_dir, list((tmp_path / "runs").iterdir())):
        outcomes.append(nearsay.load(folder / "m").fingerprint if (folder / "m").exists() else None)
        if (said := folder.with_suffix(".said")).exists():
            assert ("already saved" in said.read_text()) == (outcomes[-1] == new.fingerprint)
        new.save(folder / "m")  # The next write clears away whatever was left.
        assert [path.name for path in folder.iterdir()] == ["m"]
        assert len(list((folder / "m").glob("data-*"))) == 1
    assert len(outcomes) > 15
    assert set(outcomes) == {None if is_new else nearsay.load(saved).fingerprint, new.fingerprint}


@posix
def test_a_full_disk_loses_nothing(saved, tmp_path):
    import resource

    before = sorted(tmp_path.rglob("*")), nearsay.load(saved).fingerprint
    more = write(tmp_path.with_suffix(".txt"), MORE)
    subprocess.run(command("update", shutil.copytree(saved, tmp_path.with_suffix(".warm")), more), check=True)
    for arguments in (("update", saved, more), ("merge", saved, saved, "-o", tmp_path / "new")):
        run = subprocess.run(
            command(*arguments),
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        )
        assert run.returncode == 1
        assert run.stderr.splitlines()[-1].startswith("error: Cannot write")
    assert (sorted(tmp_path.rglob("*")), nearsay.load(saved).fingerprint) == before


def test_writers_take_turns_and_readers_see_whole_models(saved, tmp_path, texts):
    parts = [write(tmp_path / f"{i}.txt", MORE[i::3]) for i in range(3)]
    writers = [subprocess.Popen(command("update", saved, part)) for part in parts]
    while any(writer.poll() is None for writer in writers):
        assert np.isfinite(nearsay.load_vectors(saved).vectors).all()
    assert [writer.returncode for writer in writers] == [0, 0, 0]
    assert nearsay.load(saved).fingerprint == nearsay.train(texts + MORE, dim=32).fingerprint


def test_saving_never_undoes_another_writer(saved):
    first, second = nearsay.load(saved), nearsay.load(saved)
    first.update(MORE)
    first.save(saved)
    first.save(saved)
    with pytest.raises(nearsay.StoreError, match="changed since"):
        second.save(saved)
    assert second.vectors.most_similar("the")  # Its files are gone, and it still works.


def test_a_bad_input_file_changes_nothing(saved, tmp_path, cli):
    fingerprint = nearsay.load(saved).fingerprint
    (tmp_path / "bad.txt").write_bytes(b"caf\xe9 noir")
    assert "bad.txt" in cli(
        "update", saved, write(tmp_path / "good.txt", MORE), tmp_path / "bad.txt", fails=True
    )
    assert nearsay.load(saved).fingerprint == fingerprint


@pytest.mark.parametrize("harm", ["truncate", "flip", "remove"])
def test_damage_to_any_file_is_reported(saved, harm):
    for file in [saved / "manifest.json", *saved.glob("*/*.npy")]:
        data = file.read_bytes()
        middle = len(data) // 2
        file.unlink()
        if harm != "remove":
            file.write_bytes(
                data[:middle] + (bytes([data[middle] ^ 1]) + data[middle + 1 :]) * (harm == "flip")
            )
        with pytest.raises(nearsay.StoreError, match=r"damaged|no manifest"):
            nearsay.load(saved)
        file.write_bytes(data)


def rewrite_manifest(path, **changes):
    manifest = json.loads((path / "manifest.json").read_text()) | changes
    del manifest["checksum"]
    (path / "manifest.json").write_text(
        json.dumps(manifest | {"checksum": digest([canonical_json(manifest)])})
    )


def test_a_newer_format_is_refused(saved):
    rewrite_manifest(saved, version=3)
    with pytest.raises(nearsay.StoreError, match="Upgrade nearsay"):
        nearsay.load(saved)


def test_an_index_whose_vectors_do_not_fit_its_settings_can_be_refreshed(tmp_path, texts, cli):
    nearsay.index(texts[:20], dim=8, min_count=1).save(path := tmp_path / "index")
    settings = json.loads((path / "manifest.json").read_text())["read_out_settings"]
    rewrite_manifest(path, read_out_settings=settings | {"min_count": 4})
    assert "nearsay refresh" in cli("search", path, texts[0], fails=True)
    cli("refresh", path)
    assert nearsay.load(path).search(texts[0])


def test_a_manifest_that_calls_for_half_an_index_is_refused(tmp_path, texts, cli):
    nearsay.index(texts[:20], dim=8).save(index := tmp_path / "index")
    nearsay.train(texts[:20], dim=8, context="document").save(model := tmp_path / "model")
    arrays = json.loads((index / "manifest.json").read_text())["arrays"]
    settings = json.loads((model / "manifest.json").read_text())["tally_settings"]
    rewrite_manifest(index, arrays={name: each for name, each in arrays.items() if name != "stems"})
    rewrite_manifest(model, tally_settings=settings | {"method": "index"})
    for path in (index, model):
        assert "damaged" in cli("search", path, "a query", fails=True)


def test_a_manifest_cannot_point_outside_the_model(saved):
    rewrite_manifest(saved, data="../elsewhere")
    with pytest.raises(nearsay.StoreError, match="damaged"):
        nearsay.load(saved)


@pytest.mark.parametrize("name", ["method", "dim"])
def test_a_manifest_that_lacks_what_every_model_has_is_refused(tmp_path, texts, cli, name):
    nearsay.train(texts, "ri", dim=32).save(path := tmp_path / "m", vectors=False)
    settings = json.loads((path / "manifest.json").read_text())["tally_settings"]
    del settings[name]
    rewrite_manifest(path, tally_settings=settings)
    for command_line in (["info", path], ["similar", path, "the"]):
        assert "damaged" in cli(*command_line, fails=True)


def test_the_files_are_plain_arrays(saved):
    assert {file.suffix for file in saved.rglob("*") if file.is_file() and file.name != "lock"} == {
        ".json",
        ".npy",
    }
    assert all(np.load(file, mmap_mode="r", allow_pickle=False).size for file in saved.glob("*/*.npy"))


def test_other_things_are_never_overwritten(model, tmp_path):
    (tmp_path / "folder").mkdir()
    for file in (tmp_path / "file", tmp_path / "folder" / "manifest.json"):
        file.write_text("{}")
    for path in (tmp_path / "file", tmp_path / "folder"):
        with pytest.raises(nearsay.StoreError, match="something other"):
            model.save(path)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["{}", "{}"]


def test_an_edit_that_fails_still_clears_what_a_killed_one_left(saved):
    stale = shutil.copytree(next(saved.glob("data-*")), saved / f"data-{'0' * 16}")
    with pytest.raises(nearsay.LedgerError), nearsay.edit(saved) as model:
        model.forget(MORE)
    assert not stale.exists()
