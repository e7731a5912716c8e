"""Nothing is lost, ignored or silently wrong."""

import errno
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import documents, python, same, write
from threadpoolctl import threadpool_info, threadpool_limits

import nearsay
from nearsay.base.workspace import one_blas_thread
from nearsay.cli import update

MORE = documents(60, seed=9)


@pytest.fixture
def more(tmp_path):
    return write(tmp_path / "more.txt", MORE)


@pytest.fixture
def updated(saved, more, cli):
    cli("update", saved, more)
    return saved


def test_training_again_just_works(cli, corpus, more, tmp_path):
    for text in (corpus, corpus, more):
        cli("train", text, "-o", tmp_path / "m", "--dim", 8)
        cli("refresh", tmp_path / "m")


@pytest.mark.parametrize("change", ["update", "forget", "merge", "refresh"])
def test_a_changed_model_is_replaced_only_by_force(cli, saved, corpus, more, texts, tmp_path, change):
    other = tmp_path / "other"
    cli("train", more, "-o", other, "--like", saved)
    some = write(tmp_path / "some.txt", texts[:5])
    cli(
        *{"merge": ["merge", other, saved, "-o", saved], "refresh": ["refresh", saved, "--dim", 9]}.get(
            change, [change, saved, some]
        )
    )
    before = nearsay.load(saved).fingerprint
    # The input does not exist, so only a refusal before the work can name --force.
    assert "--force" in cli("train", tmp_path / "absent.txt", "-o", saved, fails=True)
    assert "--force" in cli("merge", other, other, "-o", saved, fails=True)
    assert "--force" in cli("refresh", other, "-o", saved, fails=True)
    with pytest.raises(nearsay.StoreError, match="force=True"):
        nearsay.load(other).save(saved)
    assert nearsay.load(saved).fingerprint == before
    assert cli("train", more, "-o", saved, "--force", "--json")["fingerprint"] != before


def test_the_same_merge_or_script_may_run_again(cli, updated, texts, tmp_path):
    for _ in range(2):
        cli("merge", updated, updated, "-o", tmp_path / "sum")
        model = nearsay.train(texts, dim=8)
        model.update(MORE)
        model.save(tmp_path / "script")
    model.update(MORE)
    model.save(tmp_path / "script")
    assert nearsay.load(tmp_path / "script").fingerprint == model.fingerprint


def test_an_edit_keeps_sums_and_differences_and_its_place(saved, texts, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "elsewhere").mkdir()
    with nearsay.edit(saved.name) as model:
        os.chdir("elsewhere")
        model += nearsay.train(MORE, like=model)
        model -= nearsay.train(texts[:100], like=model)
    assert nearsay.load(saved).fingerprint == nearsay.train(texts[100:] + MORE, dim=32).fingerprint
    assert not list((tmp_path / "elsewhere").iterdir())


def test_an_edit_says_when_only_a_new_model_was_changed(saved):
    with pytest.warns(nearsay.NearsayWarning, match=r"use \+="), nearsay.edit(saved) as model:
        model = model + model


def test_no_option_is_ignored(saved, texts):
    assert nearsay.load(saved, dim=10).vectors.vector_size == 10
    for options in ({"window": 3}, {"method": "ri"}, {"windw": 3}, {"tokenizer": str.split}, {"like": saved}):
        with pytest.raises(nearsay.SettingError):
            nearsay.load(saved, **options)
    for options in (
        {"context": "basket", "window": 3},
        {"context": "basket", "lemmatize": "en"},
        {"context": "observations", "tokenizer": str.split},
        {"context": "document", "method": "ri", "stop_words": ["a"]},
        {"context": "document", "method": "ri", "order": "position"},
        {"tokenizer": "spaces", "lemmatize": "en"},
    ):
        with pytest.raises(nearsay.SettingError, match="would have no effect"):
            nearsay.train(texts, **options)


def test_the_flags_of_a_refused_merge_make_the_models_alike(cli, corpus, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    cli("train", corpus, "-o", first, *"--method ri --dim 64 --no-lowercase --stop-words none".split())
    for flags in ([], ["--method", "ri"]):
        cli("train", corpus, "-o", second, *flags)
        message = cli("merge", first, second, "-o", tmp_path / "sum", fails=True)
        remedy = message.partition("Train the second with ")[2].partition(", or with --like")[0]
        cli("train", corpus, "-o", second, *flags, *remedy.replace("and with ", "").split())
        assert nearsay.load(second).fingerprint == nearsay.load(first).fingerprint


def test_a_sum_takes_the_first_read_out_and_hides_what_either_hides(texts, caplog):
    both = nearsay.train(texts, dim=8, exclude=["the"]) + nearsay.train(MORE, dim=9, exclude=["of"])
    assert "dim is 8 in the first and 9 in the second" in caplog.text
    same(both, nearsay.train(texts + MORE, dim=8, exclude=["of", "the"]))


def test_another_tokenizer_is_refused(texts, tmp_path):
    def lowered(text):
        return text.lower().split()

    model = nearsay.train(texts, tokenizer=str.split, dim=8)
    model.save(tmp_path / "m")
    for mix in (
        lambda: nearsay.load(tmp_path / "m", tokenizer=lowered),
        lambda: nearsay.train(MORE, like=tmp_path / "m", tokenizer=lowered),
        lambda: model + nearsay.train(MORE, tokenizer=lowered, dim=8),
    ):
        with pytest.raises(nearsay.SettingError, match="splits text differently"):
            mix()
    assert nearsay.load(tmp_path / "m", tokenizer=lambda text: text.split()).update(MORE).tokens


def test_another_simplemma_is_refused(tmp_path, monkeypatch):
    nearsay.train(["The mice were running."] * 5, lemmatize="en").save(tmp_path / "m")
    monkeypatch.setattr("nearsay.model.tools.version", lambda name: "99.0")
    model = nearsay.load(tmp_path / "m")
    for change in (model.update, model.forget):
        with pytest.raises(nearsay.SettingError, match=r"this with simplemma 99\.0"):
            change(["The mice were running."])


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize(
    "step", ["nearsay.tally.tally.Tally.times_seen", "nearsay.tally.part.Part.tokens.func"]
)
def test_a_child_forked_during_an_update_can_update(step):
    code = """
import os, pkgutil, signal, sys, threading, nearsay
model, inside, go_on = nearsay.train(["a b"] * 5), threading.Event(), threading.Event()
owner, _, name = sys.argv[1].rpartition(".")
owner = pkgutil.resolve_name(owner)
step = getattr(owner, name)
def waiting(*arguments):
    inside.set(), go_on.wait()
    return step(*arguments)
setattr(owner, name, waiting)
threading.Thread(target=model.update, args=(["c d"],)).start()
inside.wait()
setattr(owner, name, step)
if not (child := os.fork()):
    signal.alarm(60)
    os._exit(model.update(["e f g"]).tokens)
go_on.set()
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
    assert python(code, step).stdout == "3\n"


def test_overlapping_read_outs_leave_blas_as_it_was(texts):
    def threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before, first, second = threads(), one_blas_thread(), one_blas_thread()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda dim: len(nearsay.train(texts, dim=dim).vectors), range(8, 14)))
        assert threads() == before


def test_an_interruption_says_whether_the_model_was_saved(cli, saved, more, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    before = nearsay.load(saved).tokens
    with monkeypatch.context() as patch:
        patch.setattr(nearsay.Model, "save", interrupt)
        assert "Nothing was saved" in cli("update", saved, more, fails=True)
    assert nearsay.load(saved).tokens == before
    monkeypatch.setattr(update, "report", interrupt)
    assert "already saved" in cli("update", saved, more, fails=True)
    assert nearsay.load(saved).tokens > before


def test_a_folder_that_cannot_be_synced_is_still_saved_to(model, tmp_path, monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fsync)
    code = errno.EINVAL
    model.save(tmp_path / "m")
    same(nearsay.load(tmp_path / "m"), model)
    code = errno.EIO
    with pytest.raises(nearsay.StoreError, match="Cannot write"):
        model.save(tmp_path / "other")


def test_a_full_temporary_folder_is_named(cli, saved, more, spilled, monkeypatch):
    def full(size):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("nearsay.base.spill._new_file", full)
    assert "TMPDIR" in cli("update", saved, more, fails=True)
