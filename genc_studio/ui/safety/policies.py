"""Which policy and scorer a document uses. A policy that is open in a tab counts as it is on screen."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from genc_studio import settings
from genc_studio.document.document import Document
from genc_studio.errors import StudioError, explain
from genc_studio.inference.classifiers import LABELS
from genc_studio.safety.choice import BUILTIN, SafetyChoice, ScorerChoice
from genc_studio.safety.policy import Policy
from genc_studio.safety.policy_files import DEFAULT_POLICY, PolicyFile, read_policy_file
from genc_studio.schema.builtin import POLICY_TYPE, builtin_type
from genc_studio.schema.catalog import Catalog
from genc_studio.ui.session import Session
from genc_studio.wire.buffer import Buffer


def stored_scorer() -> tuple[ScorerChoice, Sequence[str]]:
    """With its categories."""
    stored = settings.recall("scorer", {})
    choice = ScorerChoice(str(stored.get("target", BUILTIN)), str(stored.get("languages", "")))
    return choice, LABELS if choice.target == BUILTIN else list(map(str, stored.get("labels", ())))


def store_scorer(choice: ScorerChoice, labels: Sequence[str]) -> None:
    settings.remember("scorer", {**choice._asdict(), "labels": list(labels)})


def policy_tab(session: Session) -> Session | None:
    """The open document that is this one's policy."""
    wanted = session.run_input.policy
    if session.is_policy:
        return session
    return next(
        (other for other in session.neighbours() if wanted in (other.document, other.document.path or 0)),
        None,
    )


def policy_file_of(session: Session) -> PolicyFile:
    wanted = session.run_input.policy
    if tab := policy_tab(session):
        return PolicyFile(tab.document.buffer.read(), tab.name)
    if isinstance(wanted, Document) and wanted.path is None:
        # Its tab is closed, so edits that were not saved do not count.
        return PolicyFile(wanted.saved.read(), "The policy")
    path = wanted.path if isinstance(wanted, Document) else wanted
    try:
        return read_policy_file(path or DEFAULT_POLICY)
    except OSError as error:
        raise StudioError(explain(error)) from None


def feature_of(session: Session, file: PolicyFile) -> str:
    chosen = session.run_input.feature
    return chosen if chosen in file.features else next(iter(file.features))


def policy_of(session: Session) -> Policy:
    file = policy_file_of(session)
    return file.policy(feature_of(session, file))


def safety_of(session: Session) -> SafetyChoice:
    return policy_of(session).choice(stored_scorer()[0], enforce=session.run_input.enforce)


def policy_document(content: bytes, catalog: Catalog) -> Document:
    return Document(Buffer.of(content), catalog, builtin_type(POLICY_TYPE))


def policy_name(policy: Path | Document | None) -> str:
    path = policy.path if isinstance(policy, Document) else policy
    return path.name if path else "Built-in policy" if policy is None else "Unsaved policy"
