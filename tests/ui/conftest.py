import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from genc_studio.schema.catalog import Catalog
from genc_studio.ui import theme
from genc_studio.ui.main_window import MainWindow
from tests.support import value_bytes
from tests.ui.user import User


@pytest.fixture(scope="session", autouse=True)
def themed(qapp, session_home):
    theme.install()


@pytest.fixture
def user(qtbot):
    window = MainWindow(Catalog())
    window.resize(1280, 800)
    with qtbot.waitActive(window):
        window.show()
    yield User(qtbot, window)
    window.runs.shut_down()
    QApplication.clipboard().clear()
    window.hide()
    window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def computing(user, blob):
    def open_computation(computation, text="x", mode="Text"):
        user.drop(blob(value_bytes(computation)))
        user.run_panel.mode.setCurrentText(mode)
        user.run_panel.input.setPlainText(text)

    return open_computation
