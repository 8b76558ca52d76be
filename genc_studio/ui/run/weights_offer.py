"""Offers to fetch the weights that a run lacked, and shows the download."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QProgressBar

from genc_studio import words
from genc_studio.inference.weights import Weights
from genc_studio.runtime.worker import Done, InstallJob, Progress, Report
from genc_studio.ui import dialogs
from genc_studio.ui.run.child import Child
from genc_studio.ui.workspace import Workspace

_TOPIC = "weights"


class WeightsOffer(QObject):
    installed = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._wanted: list[Weights] = []
        self._bar: QProgressBar | None = None
        # Its own process, so that runs go on, and Cancel is a kill.
        self._child = Child(self)
        self._child.reported.connect(self._receive)

    def offer(self, wanted: list[Weights], trouble: str = "") -> None:
        if self._child.busy:
            return
        self._wanted = [weights for weights in wanted if not weights.installed]
        self._workspace.banners.clear(_TOPIC)
        if self._wanted:
            needs = " and ".join(f"{weights.title} ({words.size(weights.size)})" for weights in self._wanted)
            size = words.size(sum(weights.size for weights in self._wanted))
            self._workspace.banners.post(
                _TOPIC,
                trouble or f"This needs {needs}, fetched once from huggingface.co and run on this machine.",
                "error" if trouble else "accent",
                {f"Download {size}": lambda: self._install(None), "Use a Folder…": self._choose_folder},
            )

    def cancel(self) -> None:
        self._child.kill()
        self.offer(self._wanted)

    def _choose_folder(self) -> None:
        if folder := dialogs.folder(self._workspace, "Folder with Model Weights"):
            self._install(folder)

    def _install(self, folder: Path | None) -> None:
        banner = self._workspace.banners.post(
            _TOPIC, "Starting…", choices={"Cancel": self.cancel}, closable=False
        )
        self._bar = QProgressBar(maximum=1000, textVisible=False)
        self._bar.setFixedWidth(220)
        banner.row.insertWidget(1, self._bar)
        self._child.start(InstallJob(self._wanted, folder))

    def _receive(self, report: Report) -> None:
        if isinstance(report, Progress) and self._bar:
            weights, done = report
            fetching = f"Fetching {weights.title}: {words.size(done)} of {words.size(weights.size)}"
            label = self._workspace.banners.shown[_TOPIC].label
            label.setText(fetching if done < weights.size else f"Checking and preparing {weights.title}…")
            before = sum(each.size for each in self._wanted[: self._wanted.index(weights)])
            self._bar.setValue(1000 * (before + done) // sum(each.size for each in self._wanted))
        elif isinstance(report, Done):
            self._child.kill()
            self.offer(self._wanted, report.error or "")
            if report.error is None:
                self.installed.emit()
