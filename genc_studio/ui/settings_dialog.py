"""All of Studio's settings: how it looks, the safety scorer, and what runs may use."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QTabWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from genc_studio import settings
from genc_studio.errors import StudioError
from genc_studio.inference.keys import store_key
from genc_studio.runtime.bindings import store_binding, stored_bindings
from genc_studio.runtime.remote import RemoteExecutor
from genc_studio.runtime.secrets import Secrets, keys_in_url
from genc_studio.runtime.setup import Setup
from genc_studio.safety.choice import BUILTIN
from genc_studio.ui import dialogs, theme
from genc_studio.ui.forms import Form
from genc_studio.ui.run.binding_form import BindingForm, key_input
from genc_studio.ui.safety.policies import stored_scorer
from genc_studio.ui.widgets import Label, button, column, holding, named, row


class _Table(QWidget):
    """Entries by name. `edit` is given an empty name to add one."""

    def __init__(
        self,
        about: str,
        titles: list[str],
        read: Callable[[], Mapping[str, str]],
        edit: Callable[[str], object],
        remove: Callable[[str], object],
    ) -> None:
        super().__init__()
        self._read = read
        self.entries = named(QTreeWidget(), titles[0])
        self.entries.setHeaderLabels(titles)
        self.entries.setRootIsDecorated(False)
        self.entries.setColumnWidth(0, 220)
        self.entries.itemDoubleClicked.connect(lambda: self._change(edit))
        self.add = button("&Add…", lambda: self._change(edit, new=True))
        self._others = (
            button("&Edit…", partial(self._change, edit)),
            button("&Remove", partial(self._change, remove)),
        )
        self.setLayout(
            column(Label(about, "dim"), self.entries, row(self.add, *self._others, None), margin=10)
        )
        self._list()

    def _change(self, action: Callable[[str], object], *, new: bool = False) -> None:
        current = self.entries.currentItem()
        action("" if new or current is None else current.text(0))
        self._list()

    def _list(self) -> None:
        self.entries.clear()
        self.entries.addTopLevelItems([QTreeWidgetItem(list(entry)) for entry in self._read().items()])
        self.entries.setCurrentIndex(self.entries.model().index(0, 0))
        for each in self._others:
            each.setEnabled(self.entries.topLevelItemCount() > 0)


class SettingsDialog(QDialog):
    def __init__(self, parent: QWidget, choose_scorer: Callable[[], None], tab: str) -> None:
        super().__init__(parent)
        self.setWindowTitle("Settings")
        self.resize(680, 400)
        self.models = _Table(
            "/studio/local and test_model need no binding. A binding comes before a computation's own config.",
            ["Model URI", "Answered by"],
            lambda: {uri: binding.target for uri, binding in stored_bindings().items()},
            lambda uri: BindingForm(self, uri, stored_bindings().get(uri)).ask(),
            lambda uri: store_binding(uri, None),
        )
        self.plugins = _Table(
            "Python files with your own functions and models. They are run, with all your rights, at each run.",
            ["File"],
            lambda: dict.fromkeys(Setup.stored().plugins, ""),
            self._choose_plugin,
            lambda old: self._replace_plugin(old, None),
        )
        self.executors = _Table(
            "Servers of genc.v0.Executor, for delegate and for the Run panel.",
            ["Name", "Address"],
            lambda: Setup.stored().executors,
            self._edit_executor,
            lambda name: self._replace_executor(name, {}),
        )
        self.tabs = QTabWidget(documentMode=True)
        for title, page in (
            ("General", _general(choose_scorer)),
            ("Models", self.models),
            ("Plugins", self.plugins),
            ("Executors", self.executors),
            ("Limits", _limits()),
        ):
            self.tabs.addTab(page, title)
            if title == tab:
                self.tabs.setCurrentWidget(page)
        self.setLayout(column(self.tabs, row(None, button("Close", self.accept)), margin=10))

    def _choose_plugin(self, old: str) -> None:
        if path := dialogs.file_to_open(self, "Plugin", None):
            self._replace_plugin(old, str(path))

    def _replace_plugin(self, old: str, new: str | None) -> None:
        kept = [path for path in Setup.stored().plugins if path not in (old, new)]
        settings.remember("plugins", [*kept, new] if new else kept)

    def _edit_executor(self, old: str) -> None:
        name, token = QLineEdit(old), key_input()
        address = QLineEdit(
            Setup.stored().executors.get(old, ""), placeholderText="HOST:PORT, or grpcs://HOST:PORT for TLS"
        )

        def store() -> None:
            executor = RemoteExecutor(address.text())
            if not name.text():
                raise StudioError("Give it a name.")
            if token.text():
                store_key(executor.address, token.text().strip())
            self._replace_executor(old, {name.text(): address.text().strip()})

        form = Form(self, "Remote Executor", {"&Name:": name, "&Address:": address, "&Token:": token}, store)
        form.setMinimumWidth(500)
        form.ask()

    def _replace_executor(self, old: str, new: dict[str, str]) -> None:
        kept = {name: address for name, address in Setup.stored().executors.items() if name != old}
        settings.remember("executors", kept | new)


def _general(choose_scorer: Callable[[], None]) -> QWidget:
    look, scorer = QComboBox(), Label(wrap=False)
    reopen = QCheckBox("Open the files that were &open last time")
    look.addItems([scheme.title() for scheme in theme.SCHEMES])
    look.setCurrentText(settings.recall("theme", "system").title())
    look.textActivated.connect(lambda name: theme.choose(name.lower()))
    reopen.setChecked(settings.recall("reopen_files", True))
    reopen.toggled.connect(partial(settings.remember, "reopen_files"))

    def name_scorer() -> None:
        secrets, target = Secrets(), stored_scorer()[0].target
        secrets.add(keys_in_url(target))
        scorer.setText("Built in" if target == BUILTIN else secrets.mask_text(target))

    def change_scorer() -> None:
        choose_scorer()
        name_scorer()

    name_scorer()
    form = QFormLayout()
    form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.FieldsStayAtSizeHint)
    form.addRow("&Theme:", look)
    form.addRow("At the start:", reopen)
    form.addRow("Safety scorer:", row(scorer, button("&Change…", change_scorer)))
    return holding(column(form, None, margin=10))


def _limits() -> QWidget:
    form = QFormLayout()
    form.addRow(Label("A run or a request that passes one of these fails.", "dim"))
    for name, label in (
        ("max_calls", "&Calls in one run:"),
        ("max_depth", "&Nested steps:"),
        ("timeout", "&Seconds for a web request or a delegate:"),
    ):
        box = QSpinBox(minimum=1, maximum=2_000_000_000, value=int(getattr(Setup.stored(), name)))
        box.setGroupSeparatorShown(True)
        box.setKeyboardTracking(False)
        box.valueChanged.connect(partial(settings.remember, name))
        form.addRow(label, box)
    return holding(form)
