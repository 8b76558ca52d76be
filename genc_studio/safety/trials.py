"""Trying a policy on a request and a response of any type."""

from __future__ import annotations

from google.protobuf.message import DecodeError, Message

from genc_studio.document.node import Node
from genc_studio.document.nodes import MessageNode
from genc_studio.errors import StudioError
from genc_studio.safety.findings import Check
from genc_studio.safety.policy import Policy, text_message
from genc_studio.schema.types import DeclaredType

_LARGEST = 16 << 20


def checks_for(policy: Policy, request: Message | None, response: Message | None) -> list[Check]:
    checks = [] if request is None else policy.request_checks(request)
    if response is not None:
        checks += policy.output_checks(
            text_message("") if request is None else request, raw_output_of(response), response
        )
    if not checks:
        raise StudioError(f"The policy makes no check of {'a request' if response is None else 'this'}.")
    return checks


def raw_output_of(response: Message) -> str:
    """What a model would have written to make this message: a line for each of its strings."""
    lines: list[str] = []
    for field, content in response.ListFields():
        for each in (
            content.values()
            if hasattr(content, "values") and field.is_repeated
            else content
            if field.is_repeated
            else [content]
        ):
            lines += (
                [each]
                if isinstance(each, str)
                else [raw_output_of(each)]
                if isinstance(each, Message)
                else []
            )
    return "\n".join(filter(None, lines))


def message_of(node: Node) -> Message:
    if (
        not isinstance(node, MessageNode)
        or not isinstance(node.type, DeclaredType)
        or node.body.size > _LARGEST
    ):
        raise StudioError("A policy needs one message of a known type, of up to 16 MiB.")
    try:
        return node.type.message_class.FromString(node.body.read())
    except DecodeError:
        raise StudioError(f"This is not a valid {node.type.name}.") from None
