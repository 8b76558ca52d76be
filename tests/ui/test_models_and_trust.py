import pytest
from PySide6.QtWidgets import QMessageBox, QTextEdit

from genc_studio import settings
from genc_studio.ui.tree.cells import SAFETY
from tests.support import chain, intrinsic, rest_call, value_bytes
from tests.test_executor import executor
from tests.test_python_api import PLUGIN, WORDS
from tests.web import completion

KEY = "a-very-secret-key"


@pytest.fixture(autouse=True)
def without_weights(no_models):
    pass


def opened(user, blob, computation):
    user.drop(blob(value_bytes(computation)))
    user.run_panel.input.setPlainText("x")


def clicking(start):
    return lambda box: next(
        each for each in box.buttons() if each.text().replace("&", "").startswith(start)
    ).click()


def finished(user):
    user.wait_until(lambda: user.session.results.outcome and not user.session.results.active)


def test_an_unbound_model_is_bound_from_its_row(user, blob, serving, own_keyring):
    server = serving(lambda _: completion("Hel", "lo"))
    opened(user, blob, chain(intrinsic("model_inference", "/cloud/large")))
    user.run()
    user.press("End")
    assert user.cell("Safety") == "Bind…"

    def bind(form):
        form.kind.setCurrentText("OpenAI-compatible server")
        form.place.setText(server.address)
        form.accept()
        assert "must start with http" in form.complaint.text()
        form.place.setText(server.url)
        form.key.setText(KEY)
        form.accept()

    with user.answering(bind):
        user.click(
            user.tree.viewport(),
            user.tree.visualRect(user.tree.currentIndex().siblingAtColumn(SAFETY)).center(),
        )
    assert own_keyring == {server.address: KEY}
    # The child process cannot see this test's keyring.
    settings.remember("keys", [])
    finished(user)
    assert (user.cell("Result"), user.inspector.calls.content.tokens.text().partition(";")[0]) == (
        '"Hello"',
        "7 tokens in, 2 out",
    )


def test_one_prompt_lists_the_hosts_and_nothing_is_sent_without_consent(user, blob, serving):
    first, second = serving(lambda _: "one"), serving(lambda _: "two")
    opened(user, blob, chain(rest_call(first.url), rest_call(second.url)))
    asked = []

    def cancel(box):
        asked.append(box.text())
        box.button(QMessageBox.StandardButton.Cancel).click()

    with user.answering(cancel):
        user.press("F5")
        user.wait_until(lambda: asked)
    assert first.address in asked[0]
    assert second.address in asked[0]
    with user.answering(clicking("Refuse and Run")):
        user.press("F5")
        finished(user)
    assert (user.rows("Result")[1].startswith("PERMISSION_DENIED"), first.requests) == (True, [])
    with user.answering(clicking("Allow")):
        user.press("F5")
        finished(user)
    user.run()
    assert (user.cell("Result"), len(second.requests)) == ('"two"', 2)


def test_keys_are_masked_in_every_pane_until_revealed(user, blob):
    opened(user, blob, rest_call("https://example.com", KEY))
    user.press("End")

    def on_screen():
        user.press("Ctrl+F")
        finder = user.panes.finder.content
        finder.text.setText("a-very")
        user.wait_until(lambda: finder.matches.results)
        text = user.page.show_view("Text").editor.toPlainText()
        boxes = [each.toPlainText() for each in user.inspector.findChildren(QTextEdit) if each.isVisible()]
        return [user.cell("Value"), text, "".join(boxes), finder.matches.rows.index(0, 1).data()]

    def bytes_drawn():
        user.panes.bring_up(user.panes.hex_view)
        user.tree.setFocus()
        return user.panes.hex_view.grab().toImage()

    assert [KEY in text for text in on_screen()] == [False] * 4
    masked = bytes_drawn()
    user.do("view.keys")
    assert [KEY in text for text in on_screen()] == [True] * 4
    assert bytes_drawn() != masked


def test_a_plugin_is_added_in_the_window(user, blob):
    opened(user, blob, WORDS)
    plugin = blob(PLUGIN, "mine.py")

    def add(dialog):
        with user.answering(plugin):
            dialog.plugins.add.click()
        dialog.accept()

    with user.answering(add):
        user.do("run.setup")
    user.run()
    assert user.cell("Result") == '<first: "x", count: 1>'


def test_a_remote_run_says_what_it_cannot_show(user, blob):
    opened(user, blob, chain(intrinsic("model_inference", "test_model")))
    with executor() as address:
        user.run_panel.place.setCurrentText(address)
        user.run()
    assert "test model" in user.run_panel.result.toPlainText()
    assert "no results, times" in user.run_panel.remote_note.text()
    assert not user.run_panel.safety.isEnabled()
