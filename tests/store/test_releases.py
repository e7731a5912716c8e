"""A model that any release saved opens whole, and then updates, forgets and merges exactly."""

import json
import tarfile
from importlib.metadata import version

import numpy as np
import pytest
from helpers import same
from releases import CASES, FIRST, FOLDER, QUERY, SIMPLEMMA, maker

import nearsay
from nearsay.store.manifest import read_manifest
from nearsay.store.upgrade import VERSION


def facts_in(path):
    with tarfile.open(path) as archive:
        return json.load(archive.extractfile("./facts.json"))


FACTS = {path.name.removesuffix(".tar.xz"): facts_in(path) for path in sorted(FOLDER.glob("*.tar.xz"))}


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("releases")
    for name in FACTS:
        with tarfile.open(FOLDER / f"{name}.tar.xz") as archive:
            archive.extractall(folder / name, filter="data")
    return folder


@pytest.fixture(params=FACTS)
def release(request, unpacked):
    return unpacked / request.param


@pytest.fixture(params=[f"{release}/{case}" for release, cases in FACTS.items() for case in cases])
def case(request, unpacked):
    path = unpacked / request.param
    source, settings = CASES[path.name]
    own = {name: value for name, value in settings.items() if callable(value)}
    return path, source, own, FACTS[path.parent.name][path.name]


def test_every_version_has_its_models():
    assert list(FACTS) == [f"version-{number + 1}" for number in range(VERSION)]
    assert set(FACTS[f"version-{VERSION}"]) == set(CASES)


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


def test_it_updates_forgets_and_merges_exactly(case, tmp_path, monkeypatch):
    path, source, own, facts = case
    if path.name == "lemmas" and version("simplemma") != SIMPLEMMA:
        pytest.skip(f"needs simplemma {SIMPLEMMA}")
    if icu := read_manifest(path).tools.get("ICU"):  # Any version splits the text's one such word alike.
        monkeypatch.setattr("nearsay.text.stream.icu_version", lambda: icu)
    model, afresh = nearsay.load(path, **own), maker(source)(source, like=path, **own)
    later = type(model)(like=model)
    later.update(source[FIRST:])
    assert (model + later).fingerprint == afresh.fingerprint == facts["fingerprint of all"]
    model.update(source[FIRST:])
    model.save(tmp_path / "m")
    model = nearsay.load(tmp_path / "m", **own)
    same(model, afresh)
    model.forget(source[:2])
    assert model.fingerprint == maker(source)(source[2:], like=model).fingerprint


@pytest.mark.parametrize("name", [name for name in FACTS if "index" in FACTS[name]])
def test_an_index_is_searched_as_it_was_saved(unpacked, name):
    index, facts = nearsay.load(unpacked / name / "index"), FACTS[name]["index"]
    assert index.ids == facts["ids"]
    [hit] = index.hits(QUERY, 1)
    assert (hit.id, hit.title) == (facts["best"], facts["best"].replace("post", "Ёжик"))
    index.forget_ids(hit.id)
    assert hit.id not in dict(index.search(QUERY))


def test_the_format_page_names_every_field_and_array(unpacked):
    page = (FOLDER.parents[2] / "docs" / "format.md").read_text("utf-8")
    manifest = json.loads((unpacked / f"version-{VERSION}" / "index" / "manifest.json").read_text())
    names = [*manifest, *manifest["arrays"], *manifest["summary"], *manifest["arrays"]["words"]]
    assert not [name for name in names if f"`{name}`" not in page]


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
