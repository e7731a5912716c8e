"""The map, in a real browser, with real pointer and key events."""

import json
import re
import shutil

import numpy as np
import pytest
from helpers import TOPIC_OF, WORDS, python

import nearsay
from nearsay.tasks import layout, plot

QUIET = [
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
DESKTOP = {"viewport": {"width": 1280, "height": 720}}
PHONE = {"viewport": {"width": 360, "height": 700}, "is_mobile": True, "has_touch": True}
NASTY = "</script><b>$x<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("The map is not tested, since there is no chromium on the PATH.")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


class Map:
    def __init__(self, page):
        self.page = page

    def settle(self):
        self.page.evaluate("new Promise(requestAnimationFrame)")

    def labels(self):
        """The word, left, top, right and bottom of each label that is wholly in view. None may overlap."""
        self.settle()
        frame, labels = self.page.evaluate("""() => {
            const box = each => { const r = each.getBoundingClientRect(); return [r.left, r.top, r.right, r.bottom]; };
            const labels = [...document.querySelectorAll(".label")];
            return [box(document.querySelector("#map")), labels.map(each => [each.textContent, ...box(each)])];
        }""")
        boxes = np.array([label[1:] for label in labels])
        before = (boxes[:, None, :2] < boxes[None, :, 2:]).all(axis=2)
        assert (before & before.T).sum() == len(boxes), "Labels overlap."
        inside = (boxes[:, :2] >= frame[:2]).all(axis=1) & (boxes[:, 2:] <= frame[2:]).all(axis=1)
        return [tuple(label) for label, is_inside in zip(labels, inside, strict=True) if is_inside]

    def words(self):
        return {label[0] for label in self.labels()}

    def card(self):
        return self.page.evaluate(
            "[...document.querySelectorAll('#card:not([hidden]) bdi')].map(e => e.textContent)"
        )

    def search(self, text):
        self.page.keyboard.press("/")
        self.page.keyboard.type(text)


@pytest.fixture
def visit(browser):
    contexts, problems = [], []

    def visit(path, device):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.on("pageerror", problems.append)
        page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))
        page.goto(path.as_uri())
        return Map(page)

    yield visit
    for context in contexts:
        context.close()
    assert not problems


@pytest.fixture(scope="module")
def topics(model, tmp_path_factory):
    nearsay.plot(model, path := tmp_path_factory.mktemp("plot") / "topics.html", top=250)
    return path


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """5,000 words in random places, which spares the test their t-SNE."""
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("plot") / "crowded.html"
    vectors = nearsay.Vectors([f"{'w' * (i % 7)}{i}x" for i in range(5000)], rng.normal(size=(5000, 8)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plot, "lay_out", lambda *_: layout.Placement(rng.random((5000, 2)), np.zeros(5000)))
        nearsay.plot(vectors, path, top=5000)
    return path


def data_of(path):
    return json.loads(re.search(r'application/json">(.*?)</script>', path.read_text("utf-8"))[1])


def middle(label):
    return (label[1] + label[3]) / 2, (label[2] + label[4]) / 2


def test_words_of_a_topic_lie_together_and_the_title_tells_what_is_left_out(topics, crowded):
    points = data_of(topics)["points"]
    places, topic = (
        np.array([(p["x"], p["y"]) for p in points]),
        np.array([TOPIC_OF[p["word"]] for p in points]),
    )
    nearest = np.linalg.norm(places[:, None] - places, axis=2).argsort(axis=1)[:, 1]
    assert np.mean(topic[nearest] == topic) > 0.9
    assert "250 most frequent words, with English stop words left out</h1>" in topics.read_text("utf-8")
    assert "5,000 most frequent words</h1>" in crowded.read_text("utf-8")


def test_pointing_at_a_label_shows_its_own_neighbours(visit, topics, model):
    view = visit(topics, DESKTOP)
    labels = view.labels()
    assert len(labels) > 100
    for i, label in enumerate(labels[::6]):
        view.page.mouse.move((label[1] + 5, label[3] - 5)[i % 2], middle(label)[1])
        word, *near = view.card()
        assert word == label[0]
        # By their cosines, since rounding decides the order of two that tie.
        assert [model.vectors.similarity(word, other) for other in near] == pytest.approx(
            [cosine for _, cosine in model.vectors.most_similar(word, topn=8)], abs=1e-6
        )


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_search_keeps_labels_and_goes_to_the_word(visit, crowded, device):
    view = visit(crowded, device)
    home = view.labels()
    assert 50 < len(home) < 1500
    view.search(home[10][0].upper())
    assert set(view.labels()) >= set(home)
    assert view.card()[0] == home[10][0]
    for _ in range(4):
        view.page.click("#zoom-in")
    far = next(word for word in ("w4999x", "4998x", "w4992x") if word not in view.words())
    view.search(far)
    assert far in view.words()
    view.page.keyboard.type("qq")
    assert "No word" in view.page.inner_text("#status")
    view.page.click("#reset")
    assert set(view.labels()) == set(home)


def test_wheel_drag_and_keys(visit, crowded):
    view = visit(crowded, DESKTOP)
    home, mouse = view.labels(), view.page.mouse
    mouse.move(500, 400)
    mouse.wheel(0, -600)
    view.page.wait_for_function("view.zoom > 2")
    mouse.move(0, 0)
    near = view.labels()
    assert len({label[0] for label in near} - {label[0] for label in home}) > 100
    target = min(near, key=lambda label: np.hypot(label[1] - 500, label[2] - 400))
    mouse.move(*middle(target))
    mouse.down()
    mouse.move(middle(target)[0] + 50, middle(target)[1] - 30, steps=2)
    mouse.up()
    assert (target[0], target[1] + 50, target[2] - 30) in [label[:3] for label in view.labels()]
    view.page.keyboard.press("ArrowLeft")
    assert (target[0], target[1] + 130, target[2] - 30) in [label[:3] for label in view.labels()]
    mouse.move(0, 0)
    for _ in range(3):
        view.page.keyboard.press("-")
    assert set(view.labels()) == set(home)


def test_a_phone_pinches_taps_and_has_buttons(visit, crowded):
    view = visit(crowded, PHONE)
    home, session = view.words(), view.page.context.new_cdp_session(view.page)
    for name in ("search", "zoom-in", "zoom-out", "reset"):
        box = view.page.locator(f"#{name}").bounding_box()
        assert 0 <= box["x"] <= 360 - box["width"] <= 320
    for kind, gap in (("touchStart", 30), ("touchMove", 70), ("touchMove", 130), ("touchEnd", 0)):
        fingers = [{"x": 180 + side * gap, "y": 320, "id": side + 1} for side in (-1, 1) if gap]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert len(view.words() - home) > 30
    assert view.page.evaluate("visualViewport.scale") == 1
    assert not view.card()
    view.page.touchscreen.tap(*middle(label := view.labels()[20]))
    assert view.card()[0] == label[0]
    view.page.tap("#reset")
    assert view.words() == home


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_drift_map_explains_its_marks_and_keeps_words_as_text(visit, model, device, tmp_path):
    moved, other, steady = WORDS[0][0], WORDS[1][0], WORDS[2][0]
    keys = [{steady: NASTY, WORDS[3][0]: "a\u202eb"}.get(key, key) for key in model.vectors]
    old = nearsay.Vectors([{moved: other, other: moved}.get(key, key) for key in keys], model.vectors.vectors)
    new = nearsay.Vectors(keys, model.vectors.vectors)
    nearsay.plot(
        new, tmp_path / "map.html", [moved, NASTY, "a\u202eb"], top=40, old=old, names=("1990", NASTY)
    )
    view = visit(tmp_path / "map.html", device)
    words = [label[0] for label in view.labels()]
    assert [words.count(word) for word in (moved, NASTY, r"a\u202eb")] == [2, 2, 2]
    assert re.match(f"word in 1990 . word in {re.escape(NASTY)}", view.page.inner_text("#marks"))
    assert not view.page.locator("img, b").count()
    for mark, period, topic in ((".before", "1990", 1), (".chosen", NASTY, 0)):
        view.page.locator(f".label{mark}", has_text=moved).click()
        assert view.card()[0] == f"{moved} in {period}"
        assert TOPIC_OF[view.card()[1]] == topic


def test_the_command_maps_what_drifted_most(cli, model, tmp_path):
    swaps = {WORDS[0][0]: WORDS[1][0], WORDS[1][0]: WORDS[0][0]}
    model.vectors.export(tmp_path / "new.vec")
    nearsay.Vectors([swaps.get(key, key) for key in model.vectors], model.vectors.vectors).export(
        tmp_path / "old.vec"
    )
    cli(
        "plot",
        tmp_path / "new.vec",
        "--drift",
        tmp_path / "old.vec",
        "--top",
        20,
        "-o",
        tmp_path / "map.html",
    )
    data = data_of(tmp_path / "map.html")
    assert data["periods"] == ["old.vec", "new.vec"]
    assert {data["points"][end]["word"] for arrow in data["arrows"][:2] for end in arrow} == set(swaps)


def test_equal_vectors_get_places_of_their_own(tmp_path):
    nearsay.plot(nearsay.Vectors(range(5), np.ones((5, 4))), tmp_path / "map.html", [1])
    assert len({(point["x"], point["y"]) for point in data_of(tmp_path / "map.html")["points"]}) == 5


def test_a_map_of_saved_vectors_loads_no_numba(saved, tmp_path):
    code = "import sys; from nearsay.cli import main; print(main(sys.argv[1:]), 'numba' in sys.modules)"
    assert python(code, "plot", saved, "--top", 10, "-o", tmp_path / "map.html").stdout == "0 False\n"
