"""Starts all that looks after the window. None of it is needed before the first rows are on screen."""

from __future__ import annotations

from PySide6.QtCore import QObject

from genc_studio import settings
from genc_studio.ui.lifecycle.backups import Backups
from genc_studio.ui.lifecycle.disk_watch import DiskWatch
from genc_studio.ui.lifecycle.doorbell import Doorbell
from genc_studio.ui.main_window import MainWindow


class Attendant(QObject):
    def __init__(self, window: MainWindow, *, answers_launches: bool) -> None:
        super().__init__(window)
        workspace = window.workspace
        self.backups = Backups(workspace, window.files.opener)
        self.disk_watch = DiskWatch(workspace, window.files)
        self.doorbell = Doorbell(window) if answers_launches else None
        window.closed.connect(self.backups.shut_down)
        if trouble := settings.set_aside_if_damaged():
            workspace.banners.post("settings", trouble, "warning")
