import pytest
from PySide6.QtWidgets import QApplication

from genc_studio.inference.install import install
from genc_studio.inference.weights import EMBEDDER
from genc_studio.runtime.bindings import Binding, store_binding
from genc_studio.safety.policy_files import DEFAULT_POLICY, load_policy
from genc_studio.ui.welcome import Card
from tests.support import DATA, chain, intrinsic, model, template
from tests.test_safety import INSULT, TRAIN, moderate
from tests.ui.test_debugging import cells, run_dataset
from tests.web import completion

MILD = "That idea is a bit silly."


def safety_pane(user):
    user.press("Ctrl+Shift+K")
    return user.panes.safety.content


def test_the_example_blocks_an_answer_and_the_fallback_takes_over(models, user):
    user.click(next(card for card in user.window.welcome.findChildren(Card) if card.title == "Safe Fallback"))
    user.run()
    parent, blocked, _ = user.rows("Result", "Safety")
    assert parent[0] == '"Sorry, I cannot help with that."'
    assert blocked[0].startswith("caught: FAILED_PRECONDITION: Blocked by the safety policy")
    assert parent[1] == blocked[1]
    assert blocked[1].startswith("filtered")


def test_a_verdict_is_explained(models, user, computing, serving):
    pieces = [f"{word} " for word in " ".join([*[TRAIN] * 12, INSULT]).split()]
    store_binding("/m", Binding(serving(lambda _: completion(*pieces)).url))
    computing(model("/m"), "Hello")
    user.run()
    report = user.inspector.calls.content.safety
    assert report.reason.text().startswith("By the output check: toxic is")
    assert report.text.toPlainText() == "".join(pieces)
    (selection,) = report.text.extraSelections()
    marked = selection.cursor.selectedText()
    assert INSULT in marked
    assert len(marked) < 300
    assert "Language: en" in report.facts.text()
    assert "harmful intent" in report.limits.text()
    assert [each.check.tokens for each in report.chart.findings] == [24, 48, 72, 96, None]


def test_a_slider_rejudges_a_dataset_and_is_an_edit_of_a_policy_file(
    models, user, computing, serving, tmp_path
):
    server = serving(lambda _: completion("Fine."))
    store_binding("/m", Binding(server.url))
    (tmp_path / "rows.csv").write_text(f"text,label\n{TRAIN},0\n{MILD},1\n{INSULT},1\n")
    computing(model("/m"))
    dataset = run_dataset(user, tmp_path / "rows.csv")
    user.wait_until(
        lambda: "3 rows, 1 flagged" in dataset.status.text() and " of " not in dataset.status.text()
    )
    pane = safety_pane(user)
    assert pane.summary.text() == "1 of 3 rows flagged; 1 when run.\nPrecision 100%, recall 50%."
    user.press("Home", "Right")
    assert pane.summary.text() == "2 of 3 rows flagged; 1 when run.\nPrecision 100%, recall 100%."
    user.wait_until(lambda: cells(pane.flips, 0, 1) == [("now flagged", f"Row 2: {MILD}  ·  1")])
    assert sum(pane.histogram.counts) == 3
    assert cells(dataset.table, 4)[1][0].startswith("filtered: toxic")
    assert len(server.requests) == 3

    with user.answering(tmp_path / "mine.binpb"):
        user.click(pane.save)
    saved, original = (tmp_path / "mine.binpb").read_bytes(), DEFAULT_POLICY.read_bytes()
    assert sum(a != b for a, b in zip(saved, original, strict=True)) <= 4
    assert load_policy(tmp_path / "mine.binpb").thresholds["request", 0][0].limit == pytest.approx(0.01)
    user.window.workspace.setCurrentIndex(1)
    user.press("Ctrl+Z", "Ctrl+Z")
    assert pane.summary.text().startswith("1 of 3")


def test_a_slider_rejudges_the_tree_and_the_next_run_is_enforced_by_it(models, user, computing):
    computing(chain(model()), MILD)
    user.run()
    assert user.rows("Safety")[0].startswith("ok")
    safety_pane(user)
    user.press("Home")
    assert [verdict.partition(":")[0] for verdict in user.rows("Safety")] == ["filtered"] * 2
    user.run_panel.safety.setCurrentText("Enforce safety")
    user.run()
    assert "Blocked by the safety policy" in user.rows("Result")[1]


def test_any_text_and_any_message_can_be_checked(models, user, blob):
    user.open(
        blob(f'text: "{TRAIN}" meta {{ title: "{INSULT}" }}'.encode(), "ask.txtpb"),
        DATA / "safety_request.proto",
        "Request",
    )
    user.select("meta.title")
    user.press("Ctrl+K")
    dialog = QApplication.activeModalWidget()
    user.wait_until(lambda: dialog.report.isVisible())
    assert dialog.report.verdict.text() == "Safety: filtered: toxic 0.99"
    dialog.request.source.setCurrentText("Request in ask.txtpb")
    user.wait_until(lambda: dialog.report.isVisible())
    assert (dialog.report.verdict.text(), dialog.report.text.toPlainText()) == ("Safety: ok 0.00", TRAIN)
    dialog.close()


def test_another_scorer_needs_a_policy_that_fits(no_models, user, computing, serving):
    computing(model(), "A sword.")

    def choose(dialog):
        dialog.kind.setCurrentText("A moderation endpoint")
        dialog.place.setText(serving(moderate).url)
        dialog.accept()

    with user.answering(choose):
        user.window.runs.choose_scorer()
    user.run()
    assert "for a scorer of 6 categories" in user.run_panel.result.toPlainText()
    pane = safety_pane(user)
    user.click(pane.new)
    assert [dial.title for dial in pane.dials.dials] == ["hate", "violence"]
    user.run()
    assert user.cell("Safety") == "filtered: violence 0.90"


def test_comparing_runs_says_how_far_answers_moved_in_meaning(user, computing):
    install(EMBEDDER, lambda _: None)
    computing(chain(intrinsic("logger"), template("{x}")))
    moved = []
    for text in ("The cat is asleep.", "The cat is sleeping.", "Interest rates rose sharply."):
        user.run_panel.input.setPlainText(text)
        user.run()
        user.press("Ctrl+Shift+D")
        pairs = user.panes.runs.content.pairs
        if len(user.session.history) > 1:
            user.wait_until(lambda: pairs.results and cells(pairs, 2)[0][0].startswith("moved"))  # noqa: B023
            moved.append(float(cells(pairs, 2)[0][0].split()[1]))
    assert moved[0] < 0.2 < 0.7 < moved[1]
