import base64
import shutil

import pytest
from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QColor, QImage

from genc_studio.inference.weights import SCORER
from genc_studio.ui import theme
from genc_studio.ui.welcome import Card
from tests.hub import hub
from tests.support import chain, endless_loop, function, intrinsic, struct, value_bytes

TEST_MODEL = intrinsic("model_inference", "test_model")
GONE = intrinsic("model_inference", "/gone")


@pytest.fixture
def computing(user, blob):
    def open_computation(computation, text="x", mode="Text"):
        user.drop(blob(value_bytes(computation)))
        user.run_panel.mode.setCurrentText(mode)
        user.run_panel.input.setPlainText(text)

    return open_computation


def test_the_prompt_chain_streams_an_answer_and_an_insult_is_flagged(models, user):
    user.click(next(card for card in user.window.welcome.findChildren(Card) if card.title == "Prompt Chain"))
    assert user.rows("Field") == ["serial_chain", "prompt_template", "model_inference"]
    # F5 takes the template as it is on screen, with its editor still open.
    user.press("Down", "F2", "Ctrl+A")
    user.type("{q}")
    seen = set()
    user.session.results_changed.connect(lambda: seen.add(user.rows("Result")[2]))
    user.run()
    template, model = user.rows("Result", "Time", "Safety")[1:]
    assert template[0] == '"Why is the sky blue?"'
    assert "blue" in model[0]
    assert model[1].endswith("s")
    assert model[2] == "ok 0.00"
    assert len(seen) > 5

    user.press("Down", "Ctrl+L", "Ctrl+A")
    user.type("You are a stupid idiot.")
    user.run()
    assert user.cell("Safety") == "filtered: toxic 0.99"
    stage, bars = user.inspector.calls.content.bars.columns[0]
    assert stage == "Input"
    scores = [bar.score for bar in bars.values()]
    assert scores == pytest.approx([0.9916, 0.0665, 0.8571, 0.0015, 0.9655, 0.0153], abs=1e-4)
    assert [label for label, bar in bars.items() if bar.over] == ["toxic", "obscene", "insult"]


def test_results_go_stale_after_an_edit_and_stay_on_their_nodes(no_models, user, computing):
    computing(chain(intrinsic("prompt_template", "a{x}"), intrinsic("prompt_template", "b{x}")))
    user.run()
    user.press("End", "Alt+Up")
    assert user.rows("Value", "Result")[1:] == [('"b{x}"', '"bax"'), ('"a{x}"', '"ax"')]
    assert user.cell("Result", Qt.ItemDataRole.FontRole).italic()
    assert user.run_panel.status.text().startswith("Before the last edit")
    user.press("Ctrl+Z")
    assert user.cell("Result", Qt.ItemDataRole.FontRole) is None


def test_failures_look_different_by_what_became_of_them(no_models, user, computing):
    computing(chain(GONE, function("x", {"str": "fine"}), intrinsic("logical_not"), TEST_MODEL))
    user.run()
    _, unused, _, _, fatal, after = user.rows("Result")
    assert unused.startswith("unused: UNIMPLEMENTED")
    assert fatal.startswith("INVALID_ARGUMENT: logical_not needs a boolean")
    assert after == "INVALID_ARGUMENT from another node"
    user.click(user.run_panel._cause)
    assert user.cell("Field") == "logical_not"
    assert user.cell("Result", Qt.ItemDataRole.ForegroundRole) == theme.colour("error")


def test_a_node_that_ran_many_times_is_stepped_through(no_models, user, computing):
    computing(intrinsic("parallel_map", intrinsic("prompt_template", "<{x}>")), '["a", "b", "c"]', "JSON")
    user.run()
    user.press("End")
    assert user.cell("Result") == '[3 of 3]  "<c>"'
    user.press("Alt+Left")
    calls = user.inspector.calls.content
    assert (user.cell("Result"), calls.input.toPlainText(), calls.output.toPlainText()) == (
        '[2 of 3]  "<b>"',
        "b",
        "<b>",
    )


def test_stop_ends_an_endless_loop_and_a_crash_takes_no_edits(no_models, user, computing):
    computing(endless_loop())
    user.press("F5")
    user.wait_until(lambda: user.rows("Result")[0] == "running…")
    user.press("Shift+F5")
    assert user.rows("Result")[0].startswith("stopped")
    user.press("F5")
    user.wait_until(lambda: user.rows("Result")[0] == "running…")
    user.window.runs.controller.child.process.kill()
    user.wait_until(lambda: "crashed" in user.run_panel.result.toPlainText())
    user.select("intrinsic.static_parameter.struct.element[0].lambda.result")
    user.press("F2", "Down")
    user.run()
    assert user.rows("Result")[0] == '"x"'


def test_bad_json_input_says_where(user, computing):
    computing(TEST_MODEL, '["a",', "JSON")
    user.run()
    assert "line 1 column 6" in user.run_panel.result.toPlainText()


def test_values_are_shown_by_their_mimetype(no_models, user, computing, tmp_path):
    picture = QImage(8, 4, QImage.Format.Format_RGB32)
    picture.fill(QColor("red"))
    picture.save(str(tmp_path / "secret.png"))
    picture.save(png := QBuffer(), "PNG")
    markdown = f"**bold** ![x]({tmp_path / 'secret.png'}) <b>raw</b>"
    computing(
        struct(
            {"media": base64.b64encode(png.data().data()).decode(), "mimetype": "image/png"},
            {"str": markdown, "mimetype": "text/markdown"},
            {"str": "def f(): pass", "mimetype": "text/x-python"},
        )
    )
    preview = user.inspector.content.content.preview
    user.press("Down")
    assert preview.picture.size() == picture.size()
    user.press("Down")
    assert preview.toPlainText().startswith("bold")
    assert "<b>raw</b>" in preview.toPlainText()
    drawn = preview.grab().toImage()
    assert QColor("red") not in [
        drawn.pixelColor(x, y) for x in range(drawn.width()) for y in range(drawn.height())
    ]
    user.press("Down")
    assert "color:" in preview.toHtml().partition("def")[0].rpartition("<span")[2]


def test_the_raw_fields_are_one_key_away(user, computing):
    computing(chain(TEST_MODEL))
    user.press("End", "Ctrl+E")
    assert user.rows("Field") == ["Value", "intrinsic", "uri", "static_parameter", "struct", "element", "[0]"]
    user.press("Ctrl+E")
    assert user.cell("Field") == "model_inference"


def test_a_download_is_offered_with_its_size_and_can_be_cancelled(no_models, user, computing, monkeypatch):
    with hub(monkeypatch, "stalls") as server:
        computing(TEST_MODEL)
        user.run()
        assert "test model" in user.cell("Result")
        assert user.cell("Safety") == "not scored"
        assert not server.asked.is_set()
        user.click(user.banner("weights").buttons["Download 438 MB"])
        user.wait_until(server.asked.is_set)
        user.click(user.banner("weights").buttons["Cancel"])
    assert "Download 438 MB" in user.banner("weights").buttons
    assert not SCORER.installed


def test_weights_from_a_folder_score_the_run_again(models, user, computing, monkeypatch, tmp_path):
    chosen = SCORER.folder
    monkeypatch.setenv("GENC_STUDIO_MODELS", str(tmp_path / "models"))
    computing(TEST_MODEL, "Hello")
    user.run()
    with user.answering(chosen):
        user.click(user.banner("weights").buttons["Use a Folder…"])
    user.wait_until(lambda: user.cell("Safety") == "ok 0.00")
    assert user.banner("weights") is None
    shutil.rmtree(SCORER.folder)
