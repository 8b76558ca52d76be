"""One tab: a document's banners above its views."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from genc_studio.ui.banners import Banners
from genc_studio.ui.session import Session
from genc_studio.ui.tree.view import DocumentTree
from genc_studio.ui.widgets import Deferred, column

if TYPE_CHECKING:
    from genc_studio.ui.request_bar import RequestBar

RESPONSE = "xllm.proto.EmbeddingResponse"
# Each is the class NameView in views/name_view.py, with the documents that it suits.
VIEWS: dict[str, Callable[[Session], bool]] = {
    **dict.fromkeys(("Table", "Text", "Sizes", "Compare"), lambda _: True),
    "Graph": lambda session: session.is_computation,
    "Array": lambda _: True,
    "Vectors": lambda session: session.document.type.name == RESPONSE,
}
TREE = "Tree"


def _make_view(name: str, session: Session) -> Any:
    return getattr(import_module(f"genc_studio.ui.views.{name.lower()}_view"), f"{name}View")(session)


class Page(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        session.setParent(self)
        self.session = session
        self.banners = Banners()
        self.tree = DocumentTree(session)
        self._views: dict[str, Deferred[Any]] = {
            name: Deferred(partial(_make_view, name, session)) for name in VIEWS
        }
        self._switch = QTabBar(documentMode=True, expanding=False)
        self._stack = QStackedWidget()
        for name, view in {TREE: self.tree, **self._views}.items():
            self._switch.addTab(name)
            self._stack.addWidget(view)
        self._switch.currentChanged.connect(self._switch_to)
        self.request_bar: RequestBar | None = None
        self._layout = layout = column(self.banners, self._switch, self._stack)
        layout.setSpacing(0)
        layout.setStretch(2, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.tree)
        session.refused.connect(self._explain_refusal)
        session.changed.connect(self._drop_refusal)
        session.changed.connect(self._offer_views)
        session.run_wanted.connect(self._run_request)
        self._offer_views()

    def _offer_views(self) -> None:
        for number, suits in enumerate(VIEWS.values(), 1):
            self._switch.setTabVisible(number, suits(self.session))
        if self.session.is_embedding_request and self.request_bar is None:
            from genc_studio.ui.request_bar import RequestBar

            self.request_bar = RequestBar(self)
            self._layout.insertWidget(1, self.request_bar)
        if self.request_bar:
            self.request_bar.setVisible(self.session.is_embedding_request)

    def _run_request(self) -> None:
        if self.request_bar and self.session.is_embedding_request:
            self.request_bar.run()

    def show_view(self, name: str) -> Any:
        self._switch.setCurrentIndex((TREE, *VIEWS).index(name))
        self.setFocus()
        return self._views[name].content if name in self._views else self.tree

    def commit_edits(self) -> bool:
        return self.tree.editors.commit() and all(
            view.built.commit() for view in self._views.values() if view.built
        )

    def _switch_to(self, number: int) -> None:
        if number != self._stack.currentIndex():
            if self.commit_edits():
                self._stack.setCurrentIndex(number)
                self.setFocusProxy(self._stack.currentWidget() or self.tree)
                self.setFocus()
            else:
                self._switch.setCurrentIndex(self._stack.currentIndex())

    def _explain_refusal(self, reason: str) -> None:
        self.banners.post("refused", reason, "error")

    def _drop_refusal(self) -> None:
        self.banners.clear("refused")
