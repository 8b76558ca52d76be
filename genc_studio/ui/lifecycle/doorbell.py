"""Opens the files of a later launch in this window."""

from __future__ import annotations

import contextlib
import json
import secrets
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from genc_studio.atomic import write_atomically
from genc_studio.ui.lifecycle.address import address_file
from genc_studio.ui.main_window import MainWindow


class Doorbell(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._admit)
        # Nobody else can take a name that they cannot guess.
        if self._server.listen(f"genc-studio-{secrets.token_hex(8)}"):
            with contextlib.suppress(OSError):
                address_file().parent.mkdir(parents=True, exist_ok=True, mode=0o700)
                write_atomically(address_file(), [self._server.fullServerName().encode()])
            window.closed.connect(self._close)

    def _close(self) -> None:
        with contextlib.suppress(OSError):
            if address_file().read_bytes() == self._server.fullServerName().encode():
                address_file().unlink()
        self._server.close()

    def _admit(self) -> None:
        while caller := self._server.nextPendingConnection():
            caller.readyRead.connect(partial(self._hear, caller))
            caller.disconnected.connect(caller.deleteLater)

    def _hear(self, caller: QLocalSocket) -> None:
        if caller.canReadLine():
            paths = list(map(Path, json.loads(bytes(caller.readLine().data()))))
            caller.write(b"ok\n")
            caller.flush()
            QTimer.singleShot(0, self, partial(self._window.bring_forward, paths))
