"""Policies in files and documents."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from google.protobuf.any_pb2 import Any as AnyMessage
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from genc_studio.errors import StudioError
from genc_studio.locations import RESOURCES
from genc_studio.safety.policy import Policy
from genc_studio.schema.builtin import POLICY_TYPE, builtin_type

if TYPE_CHECKING:
    from genc_studio.document.document import Document

DEFAULT_POLICY = RESOURCES / "default_policy.binpb"
_FEATURE_PREFIX = "MODEL_EXECUTION_FEATURE_"


class PolicyFile:
    """A TextSafetyModelMetadata, bare or in an Any."""

    def __init__(self, data: bytes, name: str) -> None:
        self._name = name
        try:
            content = AnyMessage.FromString(data).value if is_wrapped(data) else data
            metadata: Any = builtin_type(POLICY_TYPE).message_class.FromString(content)
        except DecodeError:
            raise StudioError(f"{name} is not a {POLICY_TYPE}.") from None
        self._configs, self._categories = (
            metadata.feature_text_safety_configurations,
            metadata.num_output_categories,
        )
        # The position of each feature's configuration. Of several, the last counts.
        self.features = {_feature_name(config): position for position, config in enumerate(self._configs)}
        if not self.features:
            raise StudioError(f"{name} holds no safety configuration.")

    def position_of(self, feature: str | None) -> int:
        """`feature` is a name or number. It is needed only if the file configures several."""
        wanted = (feature or "").upper().removeprefix(_FEATURE_PREFIX)
        for name, position in self.features.items():
            number = self._configs[position].feature
            if wanted in (name, str(number or name)) or (feature is None and len(self.features) == 1):
                return position
        raise StudioError(
            f"{self._name} configures the features {', '.join(self.features)}. Choose one of them."
        )

    def policy(self, feature: str | None = None) -> Policy:
        return Policy(self._configs[self.position_of(feature)], self._categories)


def is_wrapped(data: bytes) -> bool:
    return data.startswith(b"\x0a") and f"/{POLICY_TYPE}".encode() in data[:200]


def read_policy_file(path: Path) -> PolicyFile:
    """In any form that Studio opens."""
    try:
        return PolicyFile(path.read_bytes(), str(path))
    except StudioError:
        return PolicyFile(open_policy_document(path).buffer.read(), str(path))


def open_policy_document(path: Path) -> Document:
    from genc_studio.document.opening import open_file
    from genc_studio.schema.catalog import Catalog

    with path.open("rb") as file:
        name = "google.protobuf.Any" if f"/{POLICY_TYPE}".encode() in file.read(200) else POLICY_TYPE
    try:
        return open_file(path, Catalog(), builtin_type(name)).document
    except StudioError as error:
        raise StudioError(f"{path}: {error}") from None


def load_policy(path: Path, feature: str | None = None) -> Policy:
    return read_policy_file(path).policy(feature)


def new_policy(labels: Sequence[str], languages: Sequence[str]) -> bytes:
    """The built-in policy, for another scorer."""
    metadata: Any = builtin_type(POLICY_TYPE).message_class.FromString(DEFAULT_POLICY.read_bytes())
    metadata.num_output_categories = len(labels)
    (config,) = metadata.feature_text_safety_configurations
    config.ClearField("safety_category_thresholds")
    for position, label in enumerate(labels):
        config.safety_category_thresholds.add(category_label=label, output_index=position, threshold=0.5)
    config.allowed_languages[:] = languages
    return bytes(metadata.SerializeToString())


def file_holding(policy: Policy) -> bytes:
    metadata: Any = builtin_type(POLICY_TYPE).message_class()
    metadata.num_output_categories = policy.categories
    metadata.feature_text_safety_configurations.append(policy.config)
    return bytes(metadata.SerializeToString())


def _feature_name(config: Any) -> str:
    field = config.DESCRIPTOR.fields_by_name["feature"]
    # A feature newer than our list is parsed as an unknown field.
    unknown: Any = UnknownFieldSet(config)
    newer = [each.data for each in unknown if each.field_number == field.number]
    if newer:
        return str(newer[-1])
    return str(field.enum_type.values_by_number[config.feature].name.removeprefix(_FEATURE_PREFIX))
