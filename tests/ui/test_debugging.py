import gc
import json
import threading
from xml.etree import ElementTree

import pytest
from PySide6.QtCore import QEvent, QPoint
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QGraphicsItem, QLineEdit, QMessageBox
from shiboken6 import Shiboken

from genc_studio.runtime.bindings import Binding, store_binding
from genc_studio.runtime.printing import value_text
from tests.support import ROOT, block, call, chain, function, intrinsic, model, reference, struct, template
from tests.web import completion


@pytest.fixture
def shouting(serving):
    """Bound to /m and to the local model's URI. It answers with its prompt in capitals."""
    server = serving(lambda request: completion(json.loads(request.body)["messages"][-1]["content"].upper()))
    for uri in ("/m", "/studio/local"):
        store_binding(uri, Binding(server.url))
    return server


def cells(table, *columns):
    rows = table.model()
    return [tuple(rows.index(row, column).data() for column in columns) for row in range(rows.rowCount())]


def run_dataset(user, path):
    with user.answering(path):
        user.press("Ctrl+Shift+I")
    return user.panes.dataset.content


def test_the_tutorial(no_models, user, shouting):
    user.press("Ctrl+Shift+N")
    user.insert("template", "Answer in one sentence: {question}")
    user.insert("model")
    user.insert("template", "Answer: {text}")
    assert user.rows("Field") == ["serial_chain", "prompt_template", "model_inference", "prompt_template"]

    user.press("Up", "F9", "Ctrl+L")
    user.type("Why?")
    user.run()
    assert (user.cell("Field"), user.cell("Result"), shouting.requests) == (
        "model_inference",
        "paused before this",
        [],
    )
    user.press("Ctrl+L", "Ctrl+End")
    user.type(" Be brief.")
    user.run()
    assert user.run_panel.result.toPlainText() == "Answer: ANSWER IN ONE SENTENCE: WHY? BE BRIEF."

    user.press("F9", "Down")
    user.retype("Bot: {text}")
    user.run("Ctrl+F5")
    assert user.run_panel.result.toPlainText() == "Bot: ANSWER IN ONE SENTENCE: WHY? BE BRIEF."
    assert (user.rows("Time")[2], len(shouting.requests)) == ("reused", 1)

    user.press("Ctrl+Shift+D")
    runs = user.panes.runs.content
    user.wait_until(lambda: runs.pairs.current)
    assert [each for (each,) in cells(runs.pairs, 1)] == ["nothing", "nothing", "first: result", "result"]
    assert runs.words.toPlainText().startswith("Result\nAnswerBot: ")

    dataset = run_dataset(user, ROOT / "docs" / "questions.jsonl")
    user.wait_until(
        lambda: "100 rows, 1 failed" in dataset.status.text() and " of " not in dataset.status.text()
    )
    assert len(shouting.requests) == 100
    user.press("Return")
    assert user.session.results.title.endswith("row 37")
    assert user.cell("Value") == '"Answer in one sentence: {question}"'
    assert "needs text, and was given an integer" in user.cell("Result")


def test_plain_run_calls_afresh_and_a_re_run_survives_stop_and_undo(no_models, user, computing, shouting):
    computing(chain(template("a {x}"), model("/m")))
    user.run()
    user.run()
    user.press("Down")
    user.retype("b {x}")
    user.run("Ctrl+F5")
    assert len(shouting.requests) == 3
    user.window.runs.controller.child.kill()
    user.press("Ctrl+Z")
    user.run("Ctrl+F5")
    assert (user.run_panel.result.toPlainText(), len(shouting.requests)) == ("A X", 3)


def test_stepping_shows_the_stack_and_names_and_a_result_can_be_changed(no_models, user, computing):
    computing(
        function(
            "q",
            block(
                call(intrinsic("logical_not"), reference("yes")),
                yes=call(intrinsic("regex_partial_match", "x"), reference("q")),
            ),
        )
    )
    for _ in range(4):
        user.run("F11")
    debug = user.panes.debug.content
    assert [title for (title,) in cells(debug.stack, 0)] == ["regex_partial_match", "call", "block", "lambda"]
    assert cells(debug.names, 0, 1) == [("q", '"x"')]
    user.run("F11")
    assert debug.draft.text.toPlainText() == "boolean: true"
    user.press("Ctrl+L", "Ctrl+A")
    user.type("boolean: maybe")
    user.press("F5")
    assert user.session.results.pause
    assert "not a value in text format" in debug.draft.complaint.text()
    user.press("Ctrl+A")
    user.type("boolean: false")
    user.run()
    assert user.run_panel.result.toPlainText() == "boolean: true"


def test_a_conditional_breakpoint_stays_on_its_node_when_a_step_is_inserted(no_models, user, computing):
    computing(intrinsic("parallel_map", chain(template("<{x}>"), model())), "ant\nbee\ncat", "List")
    user.press("End")

    def condition(form):
        form.findChild(QLineEdit).setText("b.e")
        form.accept()

    with user.answering(condition):
        user.press("Shift+F9")
    user.press("Up")
    user.insert("logger")
    user.run()
    assert (user.cell("Field"), user.panes.debug.content.draft.text.toPlainText()) == (
        "model_inference",
        "<bee>",
    )
    user.run()
    assert user.session.results.outcome.error is None


def test_pinning_and_running_one_node_alone(no_models, user, computing, shouting):
    computing(
        function(
            "q", block(call(template("{a}!"), reference("said")), said=call(model("/m"), reference("q")))
        ),
        "hi",
    )
    user.run()
    user.select("lambda.result.block.result")
    user.press("Down")
    user.retype("{a}?")
    user.press("Up")
    user.run("F7")
    assert (user.run_panel.result.toPlainText(), len(shouting.requests)) == ("HI?", 1)
    user.run()
    user.select("lambda.result.block.local[0].value.call.function")
    user.press("F8")
    user.run_panel.input.setPlainText("other")
    user.run()
    assert (user.run_panel.result.toPlainText(), user.cell("Time"), len(shouting.requests)) == (
        "HI?",
        "pinned",
        2,
    )


def test_a_colleague_steps_through_a_trace_with_no_model(no_models, user, computing, shouting, tmp_path):
    computing(chain(template("{name} of {town}"), model("/m")))
    user.run_panel.mode.setCurrentText("Fields")
    user.press("Ctrl+L")
    user.type("Ada")
    user.press("Return", "Down")
    user.type("London")
    user.run()
    with user.answering(tmp_path / "bug.trace"):
        user.do("run.trace")
    store_binding("/m", Binding("canned:The colleague's own model"))
    user.drop(tmp_path / "bug.trace")
    assert user.rows("Result")[2] == '"ADA OF LONDON"'
    assert user.session.run_input.fields == [("name", "Ada"), ("town", "London")]
    user.press("End")
    user.run("F4")
    assert user.panes.debug.content.draft.text.toPlainText() == "Ada of London"
    user.run()
    assert (user.run_panel.result.toPlainText(), len(shouting.requests)) == ("ADA OF LONDON", 1)


def test_the_timeline_goes_back_in_time(no_models, user, computing, shouting):
    computing(chain(model("/m"), template("<{x}>")))
    user.run()
    user.press("Ctrl+Shift+T")
    timeline = user.panes.timeline.content.timeline
    asked = timeline.tracks[0].calls[0]
    assert (timeline.tracks[0].title, asked.tokens) == ("model /m", (7, 1))
    assert 0 < asked.first_token < asked.seconds
    user.click(timeline.viewport(), QPoint(round(timeline.x_of(asked.started + asked.seconds / 2)), 30))
    assert user.rows("Result") == ["running…", "running…", ""]
    user.press("Ctrl+]")
    assert user.rows("Result") == ["running…", '"X"', ""]
    user.press("Ctrl+[", "Ctrl+[")
    assert user.rows("Result") == ["running…", "", ""]
    user.press("Ctrl+L")
    assert user.rows("Result")[2] == '"<X>"'


def test_the_graph_shows_the_path_taken_and_folds_and_exports(no_models, user, computing, tmp_path):
    branches = intrinsic(
        "conditional", struct(call(chain(model(), template("<b>{x}")), reference("q")), {"str": "no"})
    )
    computing(function("q", call(branches, call(intrinsic("regex_partial_match", "x"), reference("q")))))
    user.press("Ctrl+6")
    graph = user.page.show_view("Graph")

    def branch_taken():
        return [
            arrow.label
            for card in graph.drawing.cards
            for arrow, _, line in card.incoming
            if arrow.label and line.pen().widthF() > 2
        ]

    user.run()
    user.wait_until(lambda: branch_taken() == ["then"])
    user.run_panel.input.setPlainText("y")
    user.run()
    user.wait_until(lambda: branch_taken() == ["else"])
    for name in ("flow.svg", "flow.png"):
        with user.answering(tmp_path / name):
            graph._export()
    assert '"<b>{x}"' in list(ElementTree.parse(tmp_path / "flow.svg").getroot().itertext())
    assert QImage(str(tmp_path / "flow.png")).width() > 1000
    graph.setFocus()
    user.press("Right", "Right", "Return")
    assert [card.box.title for card in graph.drawing.cards] == [
        "q",
        "regex_partial_match",
        "conditional",
        "result",
    ]
    assert user.cell("Field") == "function: conditional"


def test_a_batch_stops_resumes_and_exports(no_models, user, computing, serving, tmp_path):
    opened = threading.Event()
    server = serving(lambda request: completion("done") if '"0"' in request.body or opened.wait(30) else "")
    store_binding("/m", Binding(server.url))
    (tmp_path / "in.csv").write_text("n\n" + "\n".join(map(str, range(30))))
    computing(model("/m"))
    dataset = run_dataset(user, tmp_path / "in.csv")
    user.wait_until(lambda: "1 of 30" in dataset.status.text())
    user.press("Shift+F5")
    assert dataset.toggle.text() == "Resume"
    opened.set()
    user.click(dataset.toggle)
    user.wait_until(dataset.toggle.isHidden)
    assert sum('"0"' in request.body for request in server.requests) == 1
    with user.answering(tmp_path / "out.jsonl"):
        user.click(dataset.export)
    assert [json.loads(line)["row"] for line in (tmp_path / "out.jsonl").read_text().splitlines()] == list(
        range(1, 31)
    )


def test_problems_show_while_typing_and_on_the_row_and_can_be_repaired(user, computing):
    computing(function("question", call(intrinsic("regex_partial_match", "a"), reference("qestion"))))
    assert user.rows("Result")[3] == 'Nothing here is called "qestion".'
    user.press("Down", "Down", "F2", "End")
    user.type("(")
    user.wait_until(lambda: "not valid RE2" in user.tree.editors.complaint.text())
    user.press("Escape", "Ctrl+Shift+M")
    problems = user.panes.problems.content
    user.wait_until(lambda: problems.repairs)
    user.click(problems.repairs["Change to question"])
    user.press("Ctrl+Shift+Y")
    assert user.rows("Type", "Result")[1:3] == [("boolean", ""), ("text → boolean", "")]


def test_wrapping_renaming_and_a_file_as_input(no_models, user, computing, tmp_path):
    computing(function("x", call(model("/gone"), reference("x"))), mode="File")
    user.press("Down")
    user.do("edit.wrap")
    user.pick("&Fallback")
    user.insert("logger")
    user.press("End")

    def rename(form):
        user.type("picture")
        form.accept()

    with user.answering(rename):
        user.press("Ctrl+F2")
    assert user.rows("Field", "Value") == [
        *(("lambda", '"picture"'), ("call", ""), ("function: fallback", "")),
        *(("model_inference", '"/gone"'), ("logger", ""), ("argument: reference", '"picture"')),
    ]
    (tmp_path / "dot.png").write_bytes(b"\x89PNG")
    user.run_panel.editor.file.setText(str(tmp_path / "dot.png"))
    user.run()
    assert value_text(user.session.results.outcome.result) == 'media: "\\211PNG"\nmimetype: "image/png"'


def test_the_template_editor_takes_lines_and_highlights_placeholders(user, computing):
    computing(template("😀 {a}"))
    user.press("Shift+Return", "Return")
    user.type("and {b} {not one}")
    editor = QApplication.focusWidget()
    lines = (editor.document().findBlockByNumber(number).layout().formats() for number in range(2))
    assert [[(each.start, each.length) for each in line] for line in lines] == [[(3, 3)], [(4, 3)]]
    user.press("Ctrl+Return")
    assert (user.cell("Value"), user.tree.hasFocus()) == ('"😀 {a}\\nand {b} {not one}"', True)


@pytest.mark.parametrize(
    ("computation", "downs"), [(model(), 0), (function("x", call(model(), reference("x"))), 2)]
)
def test_marks_follow_a_node_that_is_wrapped_and_come_back_with_undo(
    no_models, user, computing, computation, downs
):
    def paused_at():
        user.run()
        title = user.session.results.pause.frames[0].title
        user.press("Shift+F5")
        return title

    computing(computation)
    user.press(*["Down"] * downs, "F9")
    user.do("edit.wrap")
    user.pick("&Chain")
    assert paused_at() == "model_inference"
    user.press("Ctrl+Z")
    assert paused_at() == "model_inference"


def test_a_model_that_was_unbound_is_not_answered_from_memory(no_models, user, computing, shouting):
    computing(intrinsic("fallback", struct(model("/m"), template("none"))))
    user.run()
    store_binding("/m", None)
    user.run("Ctrl+F5")
    assert user.run_panel.result.toPlainText() == "none"


def test_a_call_of_a_closure_runs_alone(no_models, user, computing):
    closure = function("y", struct(reference("y"), reference("p")))
    computing(
        function(
            "x",
            block(call(reference("f"), reference("x")), p=call(template("<{a}>"), reference("x")), f=closure),
        )
    )
    user.run()
    user.select("lambda.result.block.result")
    user.run("F7")
    assert user.run_panel.result.toPlainText() == "[0] x\n[1] <x>"


def test_a_paused_run_is_not_ended_from_another_tab_unasked(no_models, user, computing):
    computing(model())
    user.run("F11")
    paused = user.session
    user.press("Ctrl+Shift+N")
    with user.answering(QMessageBox.StandardButton.Cancel):
        user.press("F5")
    assert paused.results.pause


def test_a_closed_graph_leaves_no_item_behind(user, computing):
    """PySide would hand such an item's wrapper out for the next object at its address."""
    computing(chain(model()))
    user.press("Ctrl+6", "Ctrl+W")
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    gc.collect()
    assert [
        each
        for each in Shiboken.getAllValidWrappers()
        if isinstance(each, QGraphicsItem) and "PySide6" in type(each).__module__
    ] == []
