import base64
import shutil

import pytest
from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QColor, QImage

from genc_studio import settings
from genc_studio.inference.weights import CHAT, SCORER
from genc_studio.runtime.bindings import Binding, store_binding
from genc_studio.ui import theme
from genc_studio.ui.welcome import Card
from tests.hub import hub
from tests.support import chain, configured, endless_loop, function, intrinsic, struct

TEST_MODEL = intrinsic("model_inference", "test_model")
GONE = intrinsic("model_inference", "/gone")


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
    stage, bars = user.inspector.calls.content.safety.bars.columns[0]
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


LOCAL = intrinsic("model_inference", "/studio/local")
TOOLS = b"""
import math, genc_studio

@genc_studio.function("/multiply")
def multiply(question):
    return str(math.prod(map(int, question.split("*"))))

@genc_studio.function("/without_empty_lines")
def without_empty_lines(transcript):
    return "".join(line for line in transcript.splitlines(keepends=True) if line.strip())
"""
REACT_PROMPT = """Question: What is 3*4?
Thought: I must calculate 3*4.
Action: Math[3*4]
Observation: 12
Thought: The answer is 12.
Action: Finish[12]

Question: What is 15*6?
Thought: I must calculate 15*6.
Action: Math[15*6]
Observation: 90
Thought: The answer is 90.
Action: Finish[90]

{transcript}"""


def test_a_react_loop_with_a_real_model_and_a_tool(models, user, computing, blob):
    def stock(uri):
        return intrinsic("custom_function", uri)

    model = configured("/device/llamacpp", model_path=str(CHAT.folder / CHAT.gguf), max_tokens="200")
    write, read = stock("/local_cache/write"), stock("/local_cache/read")
    think = (read, stock("/without_empty_lines"), intrinsic("prompt_template", REACT_PROMPT), model)
    decide = (stock("/react/parse_thought_action"), write, intrinsic("regex_partial_match", "Finish"))
    act = (
        stock("/react/extract_math_question"),
        stock("/multiply"),
        stock("/react/format_observation"),
        write,
    )
    loop = intrinsic("repeated_conditional_chain", struct({"int32": 4}, *think, *decide, *act))
    settings.remember("plugins", [str(blob(TOOLS, "tools.py"))])
    computing(chain(write, loop), "Question: What is 37*41?")
    user.session.run_input.allowed += (str(CHAT.folder),)
    user.run()
    assert "Finish[1517]" in user.cell("Result")


def test_a_cascade_whose_first_model_is_down(models, user, computing, serving):
    store_binding("/cloud", Binding(serving(lambda _: (503, {"Retry-After": 0}, "down")).url))
    computing(
        intrinsic("fallback", struct(intrinsic("model_inference", "/cloud"), LOCAL)),
        "What is the capital of France?",
    )
    user.run()
    whole, first, second = user.rows("Result")
    assert first.startswith("caught: UNAVAILABLE")
    assert "Paris" in second
    assert whole == second
