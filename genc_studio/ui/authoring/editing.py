"""Carries out the program edits of the Edit menu on a tree's current row."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLineEdit, QTextEdit

from genc_studio.document.node import node_at
from genc_studio.runtime.authoring import restructuring
from genc_studio.runtime.authoring.analysis import Binder
from genc_studio.runtime.authoring.restructuring import Place, node_of
from genc_studio.runtime.authoring.starters import Starter
from genc_studio.runtime.intrinsics.studio_functions import STUDIO_FUNCTIONS
from genc_studio.runtime.value import NOTHING, Value
from genc_studio.ui.authoring.checks import owners
from genc_studio.ui.authoring.starter_palette import StarterPalette
from genc_studio.ui.forms import Form
from genc_studio.ui.run.marks import key_of
from genc_studio.ui.tree.cells import VALUE, edited_node
from genc_studio.ui.tree.view import DocumentTree
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.changes import Change

# These work as they come, so no editor opens on them.
_READY = ("model_inference", "lambda", *STUDIO_FUNCTIONS)


def _current_value(tree: DocumentTree) -> Value | None:
    return tree.session.checks.value_of(key_of(tree.current_item.run_node))


def offer_starters(tree: DocumentTree, *, replacing: bool) -> None:
    node, value = tree.current_item.run_node, _current_value(tree)
    if replacing:
        place = restructuring.replacing(node, f"Replaces this {value.title if value else 'empty place'}")
    else:
        place = restructuring.place_for(tree.session.document.root, node, value)
    StarterPalette(tree.window(), place.description, partial(_insert, tree, place))


def _insert(tree: DocumentTree, place: Place, starter: Starter) -> None:
    session, new = tree.session, Buffer.of(starter.encoded)
    if _restructure(tree, f"Insert {starter.name}", lambda: place.changes(new)):
        first_field = node_at(
            session.document.root, session.document.buffer.offset_of(new.address_of(0)) or 0
        )
        inserted = session.checks.value_of(owners(first_field)[0])
        if (
            not _go_to_gap(tree, inserted)
            and edited_node(tree.current_item, VALUE)
            and starter.name not in _READY
        ):
            tree.edit_value(roomy=starter.name.endswith("template"))
            if isinstance(editor := tree.window().focusWidget(), QTextEdit):
                editor.selectAll()


def wrap(tree: DocumentTree, uri: str) -> None:
    session, value = tree.session, _current_value(tree)
    changes: list[Change] = []

    def plan() -> list[Change]:
        changes.extend(restructuring.wrap(session.document.root, value or Value(), uri))
        return changes

    if _restructure(tree, f"Wrap in {uri}", plan):
        start = session.document.buffer.offset_of(changes[0].content.address_of(0))
        _go_to_gap(tree, session.checks.value_of(owners(node_at(session.document.root, start or 0))[0]))


def _restructure(tree: DocumentTree, label: str, plan: Callable[[], list[Change]]) -> bool:
    """A node that moves inside a new one may get another tag. Its marks follow, and the old ones wait for an undo."""
    session, before = tree.session, tree.session.checks
    marked = (before.value_of(key) for key in {*session.marks.breakpoints, *session.marks.pins})
    first_bytes = {
        before.key_for(value): body.address_of(0)
        for value in marked
        if value and (body := node_of(session.document.root, value).body).size
    }
    if not session.attempt(label, plan):
        return False
    for key, address in first_bytes.items():
        offset = session.document.buffer.offset_of(address)
        if offset is not None and (now := owners(node_at(session.document.root, offset))[0]) not in (
            None,
            key,
        ):
            session.marks.copy(key, now or 0)
    session.marks_changed.emit()
    return True


def _go_to_gap(tree: DocumentTree, new: Value | None) -> bool:
    """Selects the first place in a new node that is still to be filled, or else the node. True for a place."""
    if new is None:
        return False
    root = tree.session.document.root
    gaps = (node for node in new.descendants() if node.kind == NOTHING)
    gap = min(gaps, key=lambda node: node.offset or 0, default=None)
    tree.session.select(node_of(root, new))
    tree.open_below(tree.currentIndex().siblingAtColumn(0), everything=False)
    tree.session.select(node_of(root, gap or new))
    tree.setFocus()
    return gap is not None


def binder_of_row(tree: DocumentTree) -> Binder | None:
    item, analysis, value = tree.current_item, tree.session.checks.analysis, _current_value(tree)
    of_local = item.node is not item.run_node
    return restructuring.binder_at(analysis, value, of_local=of_local) if analysis and value else None


def rename(tree: DocumentTree) -> None:
    session, binder = tree.session, binder_of_row(tree)
    analysis = session.checks.analysis
    if binder is None or analysis is None:
        return
    name = QLineEdit(binder.name)
    name.selectAll()

    def apply() -> None:
        session.edit(
            f"Rename {binder.name}",
            restructuring.rename(session.document.root, analysis, binder, name.text()),
        )

    Form(tree, "Rename Variable", {"&New name:": name}, apply).ask()
