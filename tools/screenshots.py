"""Takes the pictures in docs/ from the real window. Run it with `make screenshots`."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QPoint
from PySide6.QtGui import QKeySequence, QPainter
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from genc_studio.document.paths import parse_path, resolve
from genc_studio.examples import examples
from genc_studio.inference.install import install
from genc_studio.inference.weights import CHAT, EMBEDDER, SCORER
from genc_studio.locations import RESOURCES, models_folder
from genc_studio.schema.catalog import Catalog
from genc_studio.ui import theme
from genc_studio.ui.main_window import MainWindow

DOCS = Path(__file__).parent.parent / "docs"
STEP = "intrinsic.static_parameter.struct.element"


class Stage:
    def __init__(self, scheme: str) -> None:
        theme.choose(scheme)
        self.window = MainWindow(Catalog())
        self.window.resize(1280, 760)
        self.window.show()
        self.window.activateWindow()
        QTest.qWaitForWindowActive(self.window)

    def play(self, *script: str) -> None:
        """Each part is a key, or a text to type after a colon."""
        for part in script:
            popup = QApplication.activePopupWidget()
            target = popup.focusWidget() if popup else QApplication.focusWidget() or self.window
            if part.startswith(":"):
                QTest.keyClicks(target, part[1:])
            else:
                QTest.keySequence(target, QKeySequence(part))
            QTest.qWait(30)

    def wait(self, done: Callable[[], object]) -> None:
        while not done():
            QTest.qWait(50)

    def run(self, key: str = "F5") -> None:
        self.play(key)
        results = self.window.workspace.session.results
        self.wait(lambda: results.pause or not results.active)

    def example(self, title: str) -> None:
        self.window.files.open_example(next(each for each in examples() if each.title == title))

    def select(self, path: str) -> None:
        session = self.window.workspace.session
        session.select(next(resolve(session.document.root, parse_path(path))))

    def take(self, name: str, patience_ms: int = 400) -> None:
        QTest.qWait(patience_ms)
        picture = self.window.grab()
        if popup := QApplication.activePopupWidget():
            with QPainter(picture) as painter:
                painter.drawPixmap(popup.pos() - self.window.mapToGlobal(QPoint()), popup.grab())
        picture.save(str(DOCS / f"{name}.png"))


def running(stage: Stage) -> None:
    stage.example("Router")
    stage.play("Ctrl+L", "Ctrl+A", ":You idiots charged me twice. Refund my order.", "Ctrl+6")
    stage.run()
    stage.select(f"lambda.result.call.function.{STEP}[0].call.function.{STEP}[1]")
    stage.take("running")


def editing(stage: Stage) -> None:
    stage.window.files.open(RESOURCES / "builtin.binpb")
    stage.select("file[0].message_type[0].field[0].name")
    stage.take("editing")


def safety(stage: Stage) -> None:
    stage.example("Safe Fallback")
    stage.run()
    stage.play("Down", "Ctrl+Shift+K")
    stage.take("safety")


def tutorial(stage: Stage) -> None:
    def template(text: str) -> None:
        stage.play("Ins", ":template", "Return", "Ctrl+A", f":{text}", "Ctrl+Return")

    stage.play("Ctrl+Shift+N")
    template("Answer in one sentence: {question}")
    stage.play("Ins")
    stage.take("tutorial_palette")
    stage.play(":model", "Return")
    template("Answer: {text}")
    stage.play("Up", "F9", "Ctrl+L", ":Why is the sky blue?")
    stage.run()
    stage.play("Ctrl+L", "Ctrl+End", ": Explain it to a child.")
    stage.take("tutorial_paused")
    stage.run()
    stage.play("F9", "Down", "F2", "Ctrl+A", ":Bot: {text}", "Return")
    stage.run("Ctrl+F5")
    stage.play("Ctrl+Shift+D")
    stage.take("tutorial_compare", 4000)
    batches = stage.window.runs.batches
    batches.run_all(stage.window.workspace.page, DOCS / "questions.jsonl")
    stage.wait(lambda: not batches.running)
    stage.play("Return")
    stage.take("tutorial_dataset")


if __name__ == "__main__":
    os.environ["GENC_STUDIO_MODELS"] = str(models_folder())
    for weights in (CHAT, SCORER, EMBEDDER):
        install(weights, lambda _: None)
    with tempfile.TemporaryDirectory() as home:
        os.environ["GENC_STUDIO_HOME"] = home
        application = QApplication(theme.ARGUMENTS)
        theme.install()
        for scene, scheme in ((running, "light"), (editing, "dark"), (safety, "dark"), (tutorial, "light")):
            scene(stage := Stage(scheme))
            stage.window.runs.shut_down()
            stage.window.hide()
