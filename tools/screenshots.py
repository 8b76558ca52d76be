"""Takes the pictures in docs/ from the real window. Run it with `make screenshots`."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from genc_studio.document.paths import parse_path, resolve
from genc_studio.examples import examples
from genc_studio.inference.install import install
from genc_studio.inference.weights import CHAT, SCORER
from genc_studio.locations import RESOURCES, models_folder
from genc_studio.schema.catalog import Catalog
from genc_studio.ui import theme
from genc_studio.ui.main_window import MainWindow

DOCS = Path(__file__).parent.parent / "docs"


def select(window: MainWindow, path: str) -> None:
    session = window.workspace.session
    session.select(next(resolve(session.document.root, parse_path(path))))


def running(window: MainWindow) -> None:
    page = window.files.open_example(next(each for each in examples() if each.title == "Router"))
    window.panes.bottom.run_panel.content.input.setPlainText("You idiots charged me twice. Refund my order.")
    window.commands["run.start"].trigger()
    while page.session.results.active:
        QTest.qWait(50)
    steps = "intrinsic.static_parameter.struct.element"
    select(window, f"lambda.result.call.function.{steps}[0].call.function.{steps}[1]")


def editing(window: MainWindow) -> None:
    window.files.open(RESOURCES / "builtin.binpb")
    select(window, "file[0].message_type[0].field[0].name")


def take(scene: Callable[[MainWindow], None], scheme: str) -> None:
    theme.choose(scheme)
    window = MainWindow(Catalog())
    window.resize(1280, 760)
    window.show()
    scene(window)
    QTest.qWait(300)
    window.grab().save(str(DOCS / f"{scene.__name__}.png"))
    window.runs.shut_down()
    window.hide()


if __name__ == "__main__":
    os.environ["GENC_STUDIO_MODELS"] = str(models_folder())
    for weights in (CHAT, SCORER):
        install(weights, lambda _: None)
    with tempfile.TemporaryDirectory() as home:
        os.environ["GENC_STUDIO_HOME"] = home
        application = QApplication(theme.ARGUMENTS)
        theme.install()
        take(running, "light")
        take(editing, "dark")
