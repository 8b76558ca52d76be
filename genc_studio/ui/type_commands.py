"""Overruling how a document is read: its container, its type, and the types of records and fields."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QMenu

from genc_studio.document.node import Node, lineage
from genc_studio.document.opening import guess_for
from genc_studio.document.streams import StreamField
from genc_studio.schema.guess import Guess
from genc_studio.schema.types import MessageType
from genc_studio.ui import file_choices
from genc_studio.ui.actions import Action, Menu
from genc_studio.ui.opening import Opener
from genc_studio.ui.page import Page
from genc_studio.ui.schema_commands import SchemaCommands
from genc_studio.ui.workspace import Workspace
from genc_studio.wire.containers import FORMATS
from genc_studio.wire.wrappers import WRAPPERS


class TypeCommands:
    def __init__(self, workspace: Workspace, opener: Opener, schemas: SchemaCommands) -> None:
        self._workspace = workspace
        self._opener = opener
        self._schemas = schemas
        opener.opened.connect(self._offer_types)
        schemas.library_changed.connect(self._reread_all)

    @property
    def _page(self) -> Page:
        assert self._workspace.page is not None
        return self._workspace.page

    def menu(self) -> Menu:
        def has_page() -> Page | None:
            return self._workspace.page

        def is_undeclared() -> object:
            return (node := self._field()) and not node.field.declared

        def holds_bytes() -> object:
            return (
                (node := self._field())
                and node.spans[0].tag & 7 == 2
                and (node.field.kind == "bytes" or not node.field.declared)
            )

        return [
            Action("schema.type", "Read as &Type…", self.choose_type, "Ctrl+T", "schema", has_page),
            Action("schema.container", "Read &Container As", fill=self._fill_containers, enabled=has_page),
            Action("schema.record", "Read This &Record As…", self._choose_record_type, enabled=self._record),
            Action("schema.decode", "&Decode As…", self._decode_as, enabled=holds_bytes),
            Action("schema.retype", "Re&name or Retype Field…", self._retype, "F6", enabled=is_undeclared),
        ]

    def _field(self) -> Node | None:
        node = self._workspace.page.tree.current_item.value_node if self._workspace.page else None
        return (
            node
            if node is not None and node.parent is not None and node.spans and node.field.number
            else None
        )

    def _record(self) -> Node | None:
        session = self._workspace.session
        line = lineage(session.selected) if session and not session.document.text else []
        return (
            line[2]
            if len(line) > 2 and isinstance(line[2].field, StreamField) and line[2].field.is_message
            else None
        )

    def choose_type(self) -> None:
        page = self._page
        if (chosen := self._schemas.ask_for_type("Read as Type", "Read", partial(_guess, page))) is not None:
            self.read_as(page, chosen)

    def read_as(self, page: Page, message_type: MessageType) -> None:
        if page.session.document.text:
            if (again := self._opener.reopen(page, message_type)) is None:
                return
            page = again
        else:
            page.session.read_as(message_type)
        page.banners.clear("type")
        file_choices.remember_reading(page.session.document, no_schema_was_chosen=True)

    def _choose_record_type(self) -> None:
        record, session = self._record(), self._page.session
        assert record is not None and record.position is not None
        if (chosen := self._ask_about(record, "Read This Record As")) is not None:
            session.read_as(session.document.type, {**session.document.exceptions, record.position: chosen})
            file_choices.remember_reading(session.document)

    def _decode_as(self) -> None:
        from genc_studio.document.readings import given_name, reading_key
        from genc_studio.document.revision import Reading

        node = self._field()
        assert node is not None
        if (chosen := self._ask_about(node, "Decode As")) is not None:
            name = "" if node.field.declared else given_name(node.field)
            self._page.session.reread(reading_key(node), Reading("message", name, type_name=chosen.name))

    def _ask_about(self, node: Node, title: str) -> MessageType | None:
        from genc_studio.schema.guess import guess_type
        from genc_studio.schema.shape import sample_shape

        shape = sample_shape(node.revision.buffer, [node.spans[0]])
        return self._schemas.ask_for_type(title, "Read", lambda: guess_type(shape, node.revision.catalog))

    def _retype(self) -> None:
        from genc_studio.ui.field_dialog import ask_for_reading

        node = self._field()
        assert node is not None
        ask_for_reading(self._page, self._page.session, node)

    def _fill_containers(self, menu: QMenu) -> None:
        page = self._page
        container = page.session.document.container
        outer = [wrapper.name for wrapper in container.wrappers if wrapper.name in WRAPPERS]
        menu.addAction("Detect", partial(self._opener.read_container_as, page, None))
        for inside in dict.fromkeys(["+".join([*outer, ""]), ""]):
            menu.addSeparator()
            for form in FORMATS:
                action = menu.addAction(
                    inside + form, partial(self._opener.read_container_as, page, inside + form)
                )
                action.setCheckable(True)
                action.setChecked(form == container.format and bool(inside) == bool(outer))
        menu.addSeparator()
        for name in WRAPPERS:
            menu.addAction(
                f"Unwrap {name}", partial(self._opener.read_container_as, page, "+".join([*outer, name]))
            )

    def _offer_types(self, page: Page, guess: Guess | None) -> None:
        page.banners.clear("type")
        if guess is None or guess.winner:
            return
        likely = [candidate.type for candidate in guess.candidates[:2] if candidate.fit == 1]
        choices = {each.short_name: partial(self.read_as, page, each) for each in likely}
        doubt = "The type is not clear" if likely else "No known type fits"
        result = (
            "kinds are guessed from the values"
            if page.session.document.type.descriptor
            else "fields are shown by number"
        )
        others = {"Choose Type…": self.choose_type, "Add Schema…": self._schemas.choose_files}
        page.banners.post("type", f"{doubt}, so {result}.", choices={**choices, **others})

    def _reread_all(self) -> None:
        catalog = self._workspace.catalog
        for page in self._workspace.pages:
            session, document = page.session, page.session.document
            undecided = (
                not document.type_name
                and not document.revision.readings
                and file_choices.chosen_type(document.path, catalog) is None
            )
            if document.text:
                # Its bytes came from the old type, so only reading the text again can change that.
                newer = (
                    catalog.find(document.type.name)
                    if document.type_name
                    else undecided and _guess(page).winner
                )
                if newer and newer is not document.type and not session.undo_stack.count():
                    self._opener.reopen(page, newer)
            elif undecided:
                guess = _guess(page)
                session.read_as(guess.winner or document.type)
                self._offer_types(page, guess)
            else:
                renewed = {
                    position: catalog.find(each.name) or each
                    for position, each in document.exceptions.items()
                }
                session.read_as(catalog.find(document.type.name) or document.type, renewed)


def _guess(page: Page) -> Guess:
    return guess_for(page.session.document)
