"""What is known of a computation before it runs, by the keys of its nodes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, partial

from genc_studio import words
from genc_studio.document.node import Node, lineage
from genc_studio.document.nodes import MessageNode
from genc_studio.document.problems import Problem, Repairs
from genc_studio.errors import StudioError
from genc_studio.runtime.authoring.analysis import Analysis
from genc_studio.runtime.authoring.leaf_rules import Known, Remark
from genc_studio.runtime.authoring.restructuring import corrected, node_of
from genc_studio.runtime.authoring.shapes import describe
from genc_studio.runtime.bindings import LOCAL_URI, TEST_MODEL
from genc_studio.runtime.decode import decode
from genc_studio.runtime.intrinsics.studio_functions import STUDIO_FUNCTIONS
from genc_studio.runtime.setup import Setup
from genc_studio.runtime.stock_functions import PURE_FUNCTIONS, local_cache
from genc_studio.runtime.value import Value
from genc_studio.schema.builtin import GENC_VALUE
from genc_studio.ui.run.marks import key_at, key_of, offset_in
from genc_studio.wire.buffer import Buffer

LARGEST_CHECKED = 4 << 20


@cache
def _has_installed_plugins() -> bool:
    from importlib.metadata import entry_points

    from genc_studio.runtime.plugins import ENTRY_POINT_GROUP

    return bool(entry_points(group=ENTRY_POINT_GROUP))


class _Uris:
    """Looking through installed packages is slow, so it waits until something is lacking."""

    def __init__(self, *uris: str) -> None:
        self._uris = set(uris)

    def __contains__(self, uri: object) -> bool:
        return uri in self._uris or _has_installed_plugins()


def known_uris() -> Known:
    setup = Setup.stored()
    if setup.plugins:
        return Known()
    return Known(
        _Uris(LOCAL_URI, TEST_MODEL, *setup.bindings),
        _Uris(*PURE_FUNCTIONS, *STUDIO_FUNCTIONS, *local_cache()),
    )


class Checks:
    """`analysis` is None if the computation is damaged, or too large."""

    def __init__(self, buffer: Buffer) -> None:
        self.buffer = buffer
        self.analysis: Analysis | None = None
        self._values: dict[int | None, Value] = {}
        self._remarks: dict[Value | None, list[Remark]] = {}
        if buffer.size > LARGEST_CHECKED:
            return
        try:
            computation = decode(buffer.read(), traced=True)
        except StudioError:
            return
        self.analysis = Analysis(computation, known_uris())
        self._values = {node.offset: node for node in computation.descendants()}
        for node, remark in self.analysis.remarks:
            self._remarks.setdefault(node, []).append(remark)

    def value_of(self, key: int | None) -> Value | None:
        return self._values.get(offset_in(self.buffer, key))

    def key_for(self, value: Value) -> int:
        return key_at(self.buffer, value.offset or 0)

    def remarks_on(self, key: int | None) -> list[Remark]:
        """The worst first."""
        return sorted(self._remarks.get(self.value_of(key), ()), key=lambda remark: not remark.fails)

    def type_of(self, key: int | None) -> str:
        value = self.value_of(key)
        shape = self.analysis.shapes.get(value) if self.analysis and value else None
        return "" if shape is None else describe(shape)

    def problems(self, root: Node) -> Iterator[Problem]:
        if self.buffer.size > LARGEST_CHECKED:
            yield Problem(
                root,
                0,
                f"A computation over {words.size(LARGEST_CHECKED)} is not checked before it runs.",
                {},
            )
        for value, remark in self.analysis.remarks if self.analysis else ():
            meant = remark.meant
            repairs: Repairs = {f"Change to {meant}": partial(corrected, root, value, meant)} if meant else {}
            yield Problem(node_of(root, value), max(value.offset or 0, 0), remark.text, repairs)


def owners(node: Node) -> list[int | None]:
    """The keys of the Values that hold the node, innermost first."""
    line = reversed(lineage(node))
    return [key_of(each) for each in line if isinstance(each, MessageNode) and each.type.name == GENC_VALUE]
