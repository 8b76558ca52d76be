"""Starts a window, and exits once it has painted: Studio with these arguments, or an empty one with none."""

import os
import sys
from collections.abc import Callable


def exit_after_painting(widget_class: type) -> None:
    paint = widget_class.paintEvent

    def paint_and_exit(widget: object, event: object) -> None:
        paint(widget, event)
        os._exit(0)

    widget_class.paintEvent = paint_and_exit


if sys.argv[1:]:
    from genc_studio.cli.main import main
    from genc_studio.ui import system_check

    # Studio decides when Qt is imported, so the tree is reached only once it has been.
    def check_then_watch(check: Callable[[], None] = system_check.check_system) -> None:
        check()
        from genc_studio.ui.tree.view import DocumentTree

        exit_after_painting(DocumentTree)

    system_check.check_system = check_then_watch
    main()
else:
    from PySide6.QtWidgets import QApplication, QMainWindow

    class EmptyWindow(QMainWindow):
        pass

    exit_after_painting(EmptyWindow)
    application = QApplication([])
    window = EmptyWindow()
    window.resize(1280, 800)
    window.show()
    application.exec()
