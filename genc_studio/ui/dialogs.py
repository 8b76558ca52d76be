"""Choosing files, and the few decisions that could lose work."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from genc_studio.ui.widgets import plain_buttons

Button = QMessageBox.StandardButton
ALL_FILES = "All files (*)"


def files_to_open(parent: QWidget, title: str, near: Path | None, filters: str = ALL_FILES) -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(parent, title, str(near.parent) if near else "", filters)
    return list(map(Path, names))


def file_to_open(parent: QWidget, title: str, near: Path | None, filters: str = ALL_FILES) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, str(near.parent) if near else "", filters)
    return Path(name) if name else None


def file_to_save(parent: QWidget, title: str, suggestion: Path, filters: str = ALL_FILES) -> Path | None:
    name, _ = QFileDialog.getSaveFileName(parent, title, str(suggestion), filters)
    return Path(name) if name else None


def folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title)
    return Path(name) if name else None


def ask(parent: QWidget, question: str, detail: str, *choices: Button) -> Button:
    """The first choice is the default, and Cancel is always offered."""
    box = QMessageBox(
        QMessageBox.Icon.Warning, "GenC Studio", f"{question}\n\n{detail}", Button.Cancel, parent
    )
    box.setTextFormat(Qt.TextFormat.PlainText)
    for choice in choices:
        if choice != Button.Cancel:
            box.addButton(choice)
    box.setDefaultButton(choices[0])
    plain_buttons(box)
    box.exec()
    answer = box.standardButton(box.clickedButton())
    box.deleteLater()
    return answer
