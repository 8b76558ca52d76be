import re
import subprocess
import sys

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QComboBox,
    QHeaderView,
    QLabel,
    QScrollArea,
    QTabBar,
    QTabWidget,
    QWidget,
)

from genc_studio.schema.catalog import Catalog
from genc_studio.ui.app import _Finder
from genc_studio.ui.lifecycle.address import address_file, hand_over
from genc_studio.ui.lifecycle.arrangement import reopen_files, restore_arrangement, store_arrangement
from genc_studio.ui.lifecycle.attendant import Attendant
from genc_studio.ui.main_window import MainWindow
from genc_studio.ui.page import VIEWS
from tests.support import chain, model, template


def test_the_layout_and_the_open_files_come_back(user, blob, qtbot):
    paths = [blob("08 05", name) for name in ("first.binpb", "gone.binpb", "last.binpb")]
    for path in paths:
        user.open(path)
    user.window.workspace.setCurrentIndex(0)
    user.do("view.inspector")
    user.window.resize(760, 640)
    store_arrangement(user.window)
    paths.pop(1).unlink()
    qtbot.addWidget(later := MainWindow(Catalog()))
    restore_arrangement(later)
    reopen_files(later)
    assert [page.session.document.path for page in later.workspace.pages] == paths
    assert (later.workspace.currentIndex(), later.height(), later.panes.inspector.isHidden()) == (
        0,
        640,
        True,
    )


def test_no_menu_has_a_letter_twice(user):
    for title, menu in {"the bar": user.window.menuBar(), **user.window.commands.menus}.items():
        letters = [
            found[1].lower() for action in menu.actions() if (found := re.search("&(.)", action.text()))
        ]
        assert sorted(letters) == sorted(set(letters)), title


@pytest.fixture
def everything_built(no_models, user, computing):
    computing(chain(template("{x}"), model()))
    user.run()
    for name, suits in VIEWS.items():
        if suits(user.session):
            user.page.show_view(name)
    for number in range(user.panes.count()):
        user.panes.setCurrentIndex(number)
    user.select("intrinsic.static_parameter.struct.element[1]")


def test_every_control_has_a_name(user, everything_built):
    labelled = {label.buddy() for label in user.window.findChildren(QLabel)}

    def needs_none(widget):
        is_part = (
            isinstance(widget.parent(), QComboBox | QAbstractSpinBox) or widget.window() is not user.window
        )
        is_frame = isinstance(widget, QTabBar | QTabWidget | QScrollArea | QHeaderView | QLabel)
        says_it = isinstance(widget, QAbstractButton) and widget.text()
        return is_part or is_frame or says_it or widget.focusProxy() or widget in labelled

    controls = [
        each for each in user.window.findChildren(QWidget) if each.focusPolicy() & Qt.FocusPolicy.TabFocus
    ]
    assert len(controls) > 60
    nameless = [each for each in controls if not each.accessibleName() and not needs_none(each)]
    assert [f"{type(each).__name__} in {type(each.parent()).__name__}" for each in nameless] == []


def test_no_pane_makes_the_window_too_large_for_a_small_screen(user, everything_built):
    least = user.window.minimumSizeHint()
    assert least.width() <= 1200
    assert least.height() <= 640


def test_a_second_launch_opens_a_tab_in_the_running_window(user, blob):
    Attendant(user.window, answers_launches=True)
    path = blob("08 05")
    with subprocess.Popen([sys.executable, "-m", "genc_studio", path.name], cwd=path.parent) as second:
        try:
            user.wait_until(lambda: second.poll() is not None and user.page)
        finally:
            second.kill()
    assert (second.returncode, user.session.document.path) == (0, path)
    user.window.close()
    assert not address_file().exists()


def test_an_address_left_by_a_crash_is_passed_over(qapp):
    address_file().parent.mkdir(parents=True, exist_ok=True)
    address_file().write_text("nobody")
    assert not hand_over([])
    address_file().unlink()


def test_the_finder_opens_a_file(user, blob):
    _Finder(user.window).eventFilter(None, QFileOpenEvent(str(path := blob("08 05"))))
    user.wait_until(lambda: user.page)
    assert user.session.document.path == path
