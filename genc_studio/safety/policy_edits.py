"""A policy's thresholds as dials, and turning one as an edit of its document."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from genc_studio.document import edits
from genc_studio.document.node import Node
from genc_studio.document.nodes import MessageNode
from genc_studio.document.paths import parse_path, resolve
from genc_studio.errors import StudioError
from genc_studio.safety.policy import Policy, RuleKey
from genc_studio.schema.builtin import POLICY_TYPE, builtin_type
from genc_studio.wire.buffer import Buffer
from genc_studio.wire.changes import Change

_THRESHOLD_TYPE = "optimization_guide.proto.SafetyCategoryThreshold"
_LIST = "safety_category_thresholds"


class Dial(NamedTuple):
    # The check that has it in a list of its own, or None for the configuration's list.
    rule: RuleKey | None
    # Its place in that list. None for a category that has no threshold yet.
    entry: int | None
    label: str
    position: int
    limit: float | None

    @property
    def title(self) -> str:
        return self.label if self.rule is None else f"{self.rule[0]} {self.rule[1] + 1}: {self.label}"


def dials_of(policy: Policy, labels: Sequence[str]) -> list[Dial]:
    """`labels` are the scorer's."""

    def listed(rule: RuleKey | None) -> list[Dial]:
        return [
            Dial(rule, n, t.category_label or _label(labels, t.output_index), t.output_index, t.threshold)
            for n, t in enumerate(_holder(policy.config, rule).safety_category_thresholds)
        ]

    shared = listed(None)
    unset = [
        Dial(None, None, label, n, None)
        for n, label in enumerate(labels)
        if all(d.position != n for d in shared)
    ]
    own = [dial for rule in policy.thresholds if rule[0] != "raw_output" for dial in listed(rule)]
    return [*sorted([*shared, *unset], key=lambda dial: dial.position), *own]


def rules_under(policy: Policy, dial: Dial) -> list[RuleKey]:
    if dial.rule is not None:
        return [dial.rule]
    return [
        key
        for key in policy.thresholds
        if key[0] == "raw_output" or not _holder(policy.config, key).safety_category_thresholds
    ]


def turned(policy: Policy, dial: Dial, limit: float) -> Policy:
    """A preview, while the slider is still held."""
    config = type(policy.config).FromString(policy.config.SerializeToString())
    listed = _holder(config, dial.rule).safety_category_thresholds
    (listed.add(output_index=dial.position) if dial.entry is None else listed[dial.entry]).threshold = limit
    return Policy(config, policy.categories)


def turning(root: Node, feature: int, dial: Dial, limit: float | None) -> list[Change]:
    """`feature` is the position of the configuration. With no `limit`, the threshold is removed."""
    wrapped = isinstance(root, MessageNode) and root.type.name != POLICY_TYPE
    rule = f".{dial.rule[0]}_check[{dial.rule[1]}]" if dial.rule else ""
    holder = next(
        resolve(root, parse_path(f"{'value.' * wrapped}feature_text_safety_configurations[{feature}]{rule}")),
        None,
    )
    if not isinstance(holder, MessageNode):
        raise StudioError("The policy's tab does not read it as a TextSafetyModelMetadata.")
    if dial.entry is None:
        new: Any = builtin_type(_THRESHOLD_TYPE).message_class()
        new.category_label, new.output_index, new.threshold = dial.label, dial.position, limit
        return edits.add(holder, holder.type.by_name[_LIST], [Buffer.of(new.SerializeToString())])
    entry = next(resolve(holder, parse_path(f"{_LIST}[{dial.entry}]")))
    assert isinstance(entry, MessageNode)
    return (
        edits.remove(entry)
        if limit is None
        else edits.set_value(entry.get_or_unset(entry.type.by_name["threshold"]), limit)
    )


def _holder(config: Any, rule: RuleKey | None) -> Any:
    return config if rule is None else getattr(config, f"{rule[0]}_check")[rule[1]]


def _label(labels: Sequence[str], position: int) -> str:
    return labels[position] if position < len(labels) else f"category {position}"
