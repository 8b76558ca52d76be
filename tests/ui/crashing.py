"""Edits a file in a window, and waits to be killed: once the edit is backed up or, with "save", in mid-save."""

import sys
import time
from pathlib import Path

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from genc_studio.document import edits
from genc_studio.document.paths import parse_path, resolve
from genc_studio.schema.catalog import Catalog
from genc_studio.ui.lifecycle.attendant import Attendant
from genc_studio.ui.main_window import MainWindow
from tests.support import DATA

file, *then = sys.argv[1:]
application = QApplication([])
window = MainWindow(catalog := Catalog([str(DATA / "m.proto")]))
backups = Attendant(window, answers_launches=False).backups
session = window.files.open(Path(file), catalog.require("t.M")).session
session.edit("Set", edits.set_value(next(resolve(session.document.root, parse_path("a"))), 77))
while not backups.settled:
    QTest.qWait(10)


def hang(done=1):
    if done:
        print("ready", flush=True)
        time.sleep(60)


if then:
    session.document.save(progress=hang)
hang()
