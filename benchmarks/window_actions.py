"""Works a window as a user would, and prints JSON: python -m benchmarks.window_actions FILE TYPE PATH OUTPUT.

A frame is an action and the painting that follows it. A stall is the longest wait between turns of the event loop.
"""

import json
import os
import resource
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QApplication

from benchmarks.generate import NEEDLE, SCHEMA
from genc_studio.cli.main import main
from genc_studio.document import edits
from genc_studio.document.node import ScalarNode
from genc_studio.document.paths import parse_path, resolve
from genc_studio.document.recovery import recovery_folder
from genc_studio.ui import app
from genc_studio.ui.main_window import MainWindow

file, type_name, late, output = sys.argv[1:]
frames: dict[str, list[float]] = defaultdict(list)
jobs: dict[str, tuple[float, float]] = {}
beats = [perf_counter()]


def frame(name: str, action: Callable[..., object], *arguments: object) -> None:
    began = perf_counter()
    action(*arguments)
    for kind in (QEvent.Type.LayoutRequest, QEvent.Type.UpdateRequest):
        QApplication.sendPostedEvents(None, kind)
    frames[name].append(perf_counter() - began)


def job(name: str, steps: Iterator[None], busy: Callable[[], object]) -> Iterator[None]:
    beats[:] = [perf_counter()]
    yield from steps
    while busy():
        yield
    yield
    jobs[name] = beats[-1] - beats[0], max(map(float.__sub__, beats[1:], beats))


def once(action: Callable[..., object], *arguments: object) -> Iterator[None]:
    action(*arguments)
    yield


def use(window: MainWindow) -> Iterator[None]:
    page, panes = window.workspace.page, window.panes.bottom
    session, tree = page.session, page.tree

    def press(key: Qt.Key) -> None:
        QApplication.sendEvent(tree, QKeyEvent(QEvent.Type.KeyPress, key, Qt.KeyboardModifier.NoModifier))

    def edit(number: int) -> None:
        node = session.selected
        session.edit("Edit", edits.set_value(node, "x" * number if node.field.kind == "string" else number))

    def edit_at_once() -> Iterator[None]:
        while not isinstance(session.selected, ScalarNode):
            press(Qt.Key.Key_Right)
            yield from once(press, Qt.Key.Key_Down)
        if type_name != "Blobs":
            yield from once(edit, 50)
            yield from once(session.undo_stack.undo)

    def checking() -> bool:
        return tree.rows.loading or not panes.problems.built or panes.problems.built.problems.job.running

    yield from job("index and check, with an edit at once", edit_at_once(), checking)
    node = next(resolve(session.document.root, parse_path(late)))
    session.select(node)
    for number in range(2, 22):
        yield from once(frame, "edit", edit, number)
        yield from once(frame, "undo", session.undo_stack.undo)
    for _ in range(40):
        yield from once(frame, "select", press, Qt.Key.Key_Up)
    bar = tree.verticalScrollBar()
    for _ in range(40 if bar.maximum() else 0):
        yield from once(frame, "scroll", bar.setValue, bar.value() - 3 if bar.value() else bar.maximum())
    session.select(node)
    for _ in range(40):
        press(Qt.Key.Key_Up)
        yield from once(tree.collapse, tree.currentIndex())
        yield from once(frame, "expand", tree.expand, tree.currentIndex())

    def find() -> None:
        panes.bring_up(panes.finder)
        panes.finder.content.text.setText(NEEDLE)
        panes.finder.content.text.returnPressed.emit()

    yield from job("find", once(find), lambda: panes.finder.content.matches.job.running)
    panes.finder.content.text.clear()
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    session.select(next(resolve(session.document.root, parse_path(late))))
    yield from once(edit, 30)
    views = {}

    def show(name: str) -> Iterator[None]:
        views[name] = page.show_view(name)
        yield

    def sort() -> Iterator[None]:
        session.select(session.document.root.children[0])
        yield from show("Table")
        if "name" in (columns := [name.removeprefix("value.") for name in views["Table"].rows.columns]):
            views["Table"].grid.horizontalHeader().setSortIndicator(
                columns.index("name"), Qt.SortOrder.AscendingOrder
            )

    yield from job("compare with saved", show("Compare"), lambda: views["Compare"].differences.job.running)
    if session.document.buffer.size < 5 * 10**8:
        yield from job("sort the table", sort(), lambda: views["Table"].job.running)
        yield from job("sizes", show("Sizes"), lambda: views["Sizes"].job.running)
    page.show_view("Tree")
    yield from job("save", once(window.files._write, page, Path(output)), bool)
    percentiles = {name: sorted(times)[int(0.95 * (len(times) - 1))] for name, times in frames.items()}
    print(json.dumps({"memory": memory, "frames": percentiles, "jobs": jobs}), flush=True)
    # The next window would offer to restore these edits.
    shutil.rmtree(recovery_folder(), ignore_errors=True)
    os._exit(0)


class UsedWindow(MainWindow):
    def show(self) -> None:
        super().show()
        steps = use(self)

        def step() -> None:
            try:
                next(steps)
            except Exception as error:
                sys.__excepthook__(type(error), error, error.__traceback__)
                os._exit(1)

        for action, interval in ((lambda: beats.append(perf_counter()), 1), (step, 5)):
            QTimer(self, interval=interval, timeout=action).start()


app.MainWindow = UsedWindow
main([file, "--schema", str(SCHEMA), "--type", f"bench.{type_name}"])
