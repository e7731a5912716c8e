"""A model that any release saved opens whole, and then updates, forgets and merges exactly."""

import json
import tarfile

import numpy as np
import pytest
from helpers import same
from releases import CASES, FIRST, FOLDER

import nearsay
from nearsay.store.manifest import read_manifest


@pytest.fixture(scope="module", params=sorted(FOLDER.glob("*.tar.xz")), ids=lambda path: path.name)
def release(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    with tarfile.open(request.param) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(params=CASES)
def case(request, release):
    source, settings = CASES[request.param]
    own = {name: value for name, value in settings.items() if callable(value)}
    facts = json.loads((release / "facts.json").read_text())[request.param]
    return release / request.param, source, own, facts


def files_of(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in folder.rglob("*")
    }


def test_it_opens_whole_and_nothing_is_written(case, cli):
    path, _, _, facts = case
    before, model = files_of(path), nearsay.load(path)
    assert model.fingerprint == cli("info", path, "--json")["fingerprint"] == facts["fingerprint"]
    assert model.read_out().fingerprint == facts["fingerprint"]  # Worked out again, by today's code.
    for vectors in (model.vectors, nearsay.load_vectors(path)):
        assert vectors.index_to_key == facts["keys"]
        for file in path.glob("*/vectors.npy"):
            np.testing.assert_array_equal(vectors.vectors, np.load(file))
    assert files_of(path) == before


def test_it_updates_forgets_and_merges_exactly(case, tmp_path):
    path, source, own, facts = case
    model, afresh = nearsay.load(path, **own), nearsay.train(source, like=path, **own)
    later = nearsay.Model(like=model)
    later.update(source[FIRST:])
    assert (model + later).fingerprint == afresh.fingerprint == facts["fingerprint of all"]
    model.update(source[FIRST:])
    model.save(tmp_path / "m")
    model = nearsay.load(tmp_path / "m", **own)
    same(model, afresh)
    model.forget(source[:2])
    assert model.fingerprint == nearsay.train(source[2:], like=model).fingerprint


def test_saving_it_again_keeps_its_vectors(release, tmp_path):
    nearsay.load(release / "spectral").save(tmp_path / "m")
    old, new = (nearsay.load(path) for path in (release / "spectral", tmp_path / "m"))
    same(old, new)
    assert new.state.read_out_version == old.state.read_out_version


def test_the_upgrade_says_what_every_setting_meant(case):
    """A setting with no line in the upgrade would give older models today's default."""
    manifest, settings = read_manifest(case[0]), nearsay.load(case[0]).settings
    assert set(manifest.tally_settings) == set(settings.of_tally())
    assert set(manifest.read_out_settings) == set(settings.of_read_out())


def test_a_newer_read_out_is_announced_before_it_is_used(release, tmp_path, cli, monkeypatch):
    monkeypatch.setattr("nearsay.methods.spectral.Spectral.read_out_version", 99)
    (more := tmp_path / "more.txt").write_text("Tea and coffee.")
    for name, is_newer in (("spectral", True), ("dvrs", False)):
        for command in (["refresh"], ["update", more]):
            nearsay.load(release / name).save(path := tmp_path / f"{name}-{command[0]}")
            cli(command[0], path, *command[1:])
            assert cli.stderr.count("read-out 99") == is_newer
            cli("refresh", path)
            assert "read-out" not in cli.stderr


def test_version_1_cannot_say_whether_it_changed(tmp_path, corpus, cli):
    with tarfile.open(FOLDER / "version-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    assert "may have changed" in cli("train", corpus, "-o", tmp_path / "dvrs", fails=True)
