"""The window's end of the worker process."""

from __future__ import annotations

from PySide6.QtCore import QObject, QProcess, Signal

from genc_studio.locations import child_command
from genc_studio.runtime.worker import Done, Job, Order, pack, unpack


class Child(QObject):
    """Does one job at a time, and stays warm between jobs. Every job that is not stopped ends in `Done`."""

    reported = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.process: QProcess | None = None
        self.busy = False
        self._received = bytearray()
        self._last_words = b""

    def start(self, job: Job) -> None:
        if self.busy:
            self.kill()
        self.busy = True
        (self.process or self._spawn()).write(pack(job))

    def order(self, content: object) -> None:
        """For the job that is under way."""
        if self.process and self.busy:
            self.process.write(pack(Order(content)))

    def kill(self) -> None:
        process, self.process, self.busy = self.process, None, False
        if process is not None:
            process.blockSignals(True)
            process.kill()
            process.waitForFinished()
            process.deleteLater()

    def _spawn(self) -> QProcess:
        self.process = process = QProcess(self)
        self._received, self._last_words = bytearray(), b""
        process.readyReadStandardOutput.connect(self._read)
        process.readyReadStandardError.connect(self._read_errors)
        process.finished.connect(self._died)
        process.errorOccurred.connect(self._died)
        program, *arguments = child_command("worker")
        process.start(program, arguments)
        return process

    def _read(self) -> None:
        if self.process:
            self._received += self.process.readAllStandardOutput().data()
        for report in unpack(self._received):
            self.busy = self.busy and not isinstance(report, Done)
            self.reported.emit(report)

    def _read_errors(self) -> None:
        if self.process:
            self._last_words = (self._last_words + self.process.readAllStandardError().data())[-2000:]

    def _died(self) -> None:
        self._read_errors()
        last_line = self._last_words.decode(errors="replace").strip().rpartition("\n")[2]
        was_busy = self.busy
        self.kill()
        if was_busy:
            self.reported.emit(
                Done(f"The helper process crashed. Your edits are not affected. {last_line}".strip())
            )
