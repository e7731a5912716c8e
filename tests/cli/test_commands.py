import re
import shlex

import pytest
from helpers import TOPIC_OF, WORDS, documents, write

import nearsay
from nearsay.base import meter
from nearsay.cli import COMMANDS, progress

A, B, C = WORDS[0][:3]


@pytest.mark.parametrize("name", COMMANDS)
def test_help(cli, name):
    assert f"nearsay {name}" in cli(name, "--help")


def test_a_model_through_its_life(cli, corpus, texts, tmp_path):
    m, other, more = tmp_path / "m", tmp_path / "other", write(tmp_path / "more.txt", documents(80, seed=8))
    first = cli("train", corpus, "-o", m, "--dim", 16, "--json")
    assert (
        first["fingerprint"]
        == cli("info", m, "--json")["fingerprint"]
        == nearsay.train(texts, dim=16).fingerprint
    )
    both = cli("train", corpus, more, "-o", other, "--dim", 16, "--threads", 1, "--memory", "64G", "--json")
    assert cli("update", m, more, "--no-vectors", "--json")["fingerprint"] == both["fingerprint"]
    assert not cli("info", m, "--json")["has_vectors"]
    assert cli("similar", m, A) == cli("similar", other, A)
    assert cli("forget", m, more, "--json")["fingerprint"] == first["fingerprint"]
    assert "not in the model" in cli("forget", m, more, fails=True)
    cli("train", more, "-o", other, "--window", 8)
    assert "second with --window 20, or with --like" in cli("merge", m, other, "-o", m, fails=True)
    cli("train", more, "-o", other, "--like", m)
    assert cli("merge", m, other, "-o", m, "--json")["fingerprint"] == both["fingerprint"]


def test_queries(cli, saved, tmp_path):
    [found] = cli("similar", saved, A.upper(), "--top", 3, "--json")
    assert [TOPIC_OF[each["word"]] for each in found["neighbours"]] == [0, 0, 0]
    assert len(cli("similar", saved, A, B).splitlines()) == 22
    assert TOPIC_OF[cli("analogy", saved, A, WORDS[1][0], B, "--json")[0]["word"]] == 1
    assert cli("explain", saved, A, B, "--json")["exact"]
    assert "exact counts" in cli("explain", saved, A, B)
    assert cli("fill", saved, f"{A} ?", "--json")["words"][0]["count"] > 5
    cli("plot", saved, "--top", 20, "-o", tmp_path / "map.html")
    assert "The 20 most frequent words" in (tmp_path / "map.html").read_text("utf-8")
    assert cli("theory", 5000, "--tolerance", 0.3, "--json")["dim"] == 362


def test_an_unseen_word_is_guessed_and_labelled(cli, saved):
    [found] = cli("similar", saved, A + "s", "--json")
    assert found["guessed"]
    assert TOPIC_OF[found["neighbours"][0]["word"]] == 0
    assert "never seen" in cli.stderr


def test_exported_vectors_answer_alike(cli, saved, tmp_path):
    cli("export", saved, tmp_path / "v.bin")
    (tmp_path / "pairs").write_text(f"{A} {B} 9\n{A} {WORDS[1][0]} 1\n{A} absent 5\n")
    (tmp_path / "questions").write_text(f": one\n{A} {B} {C} {A}\n")
    tests = ("--pairs", tmp_path / "pairs", "--analogies", tmp_path / "questions")
    assert cli("similar", tmp_path / "v.bin", A) == cli("similar", saved, A)
    assert cli("evaluate", tmp_path / "v.bin", *tests) == cli("evaluate", saved, *tests)
    assert cli("evaluate", saved, *tests, "--json")["pairs"][0]["coverage"] == 2 / 3


def test_phrases_feed_training(cli, texts, tmp_path):
    corpus = write(tmp_path / "c.txt", texts + [f"{word} New York" for word in WORDS[0]])
    cli("phrases", corpus, "-o", tmp_path / "phrases.tsv")
    cli("train", corpus, "--phrases", tmp_path / "phrases.tsv", "-o", tmp_path / "m")
    assert not cli("similar", tmp_path / "m", "New York", "--json")[0]["guessed"]


def test_items_and_control_characters(cli, tmp_path):
    nearsay.train([[17, "\x1b[2Jred"]] * 5).save(tmp_path / "m")
    assert cli("similar", tmp_path / "m", 17).startswith("\\x1b[2Jred")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train absent.txt -o new", "absent.txt"),
        ("train corpus.txt", "required"),
        ("train corpus.txt -o corpus.txt", "something other"),
        ("train corpus.txt -o absent/new", "does not exist"),
        ("train corpus.txt -o new --dim 0", "dim must be"),
        ("train corpus.txt -o new --min-count 99999", "Lower --min-count"),
        ("train corpus.txt -o new --nonzeros 4", "no setting nonzeros"),
        ("train corpus.txt -o new --phrases absent", "absent"),
        ("similar saved.nearsay qqqq", "never seen"),
        ("similar saved.nearsay the --top 0", "--top"),
        ("similar corpus.txt the", "nearsay train"),
        ("similar . the", "not a nearsay model"),
        ("update absent corpus.txt", "does not exist"),
        ("evaluate saved.nearsay", "--analogies"),
        ("export saved.nearsay corpus.txt", "--force"),
        ("frobnicate", "invalid choice"),
    ],
)
def test_mistakes_get_one_message_and_change_nothing(
    cli, corpus, saved, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    assert message in cli(*arguments.split(), fails=True)
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_the_demo_makes_sense_and_its_commands_run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table, commands = cli("demo").split("Try next:\n")
    assert re.search(r"^integer .*(integers|float|number)", table, re.M)
    for line in commands.splitlines()[:-1]:
        arguments = shlex.split(line)
        assert cli(*arguments[arguments.index("demo.nearsay") - 1 :])


@pytest.mark.parametrize("kind", [progress.Bars, meter.NotebookMeter])
def test_progress_gives_rate_and_time_left(kind, capsys, monkeypatch):
    clock = iter([0, 0, 10] if kind is meter.NotebookMeter else [0, 10])
    monkeypatch.setattr(meter, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    kind()("Reading", 20e6, 100e6)
    assert "20%, 2.0 MB/s, 40 s left" in "".join(capsys.readouterr())
