"""Saving a run as a trace, and opening one."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from genc_studio.document.document import Document
from genc_studio.errors import StudioError, explain
from genc_studio.runtime.recording import load_trace, save_trace
from genc_studio.safety.policy_files import DEFAULT_POLICY, file_holding, load_policy
from genc_studio.schema.builtin import GENC_VALUE, builtin_type
from genc_studio.ui import dialogs
from genc_studio.ui.busy import wait_for
from genc_studio.ui.opening import note_recent
from genc_studio.ui.page import Page
from genc_studio.ui.run.arguments import adopt_argument
from genc_studio.ui.run.marks import key_at
from genc_studio.ui.run.results import RunResults
from genc_studio.ui.safety.policies import policy_document
from genc_studio.ui.session import Session
from genc_studio.ui.workspace import Workspace
from genc_studio.wire.buffer import Buffer

_ABOUT = "This is a recorded run, with its keys removed. F11 steps through it, and needs no model."


def save_trace_of(page: Page) -> None:
    session = page.session
    suggestion = (session.document.path or Path(session.name)).with_suffix(".trace")
    if session.results and (path := dialogs.file_to_save(page, "Save Trace", suggestion)):
        recording = session.results.recording
        try:
            wait_for(page, f"Saving {path.name}…", lambda _: save_trace(path, recording))
        except (StudioError, OSError) as error:
            page.banners.post("trace", f"The trace was not saved. {explain(error)}", "error")
        else:
            page.banners.post(
                "trace", f"Saved {path.name}. It holds the run's inputs and results, and no keys."
            )


def open_trace(workspace: Workspace, path: Path, open_fields: Callable[[], object]) -> Page | None:
    """As a new computation, so that saving it never overwrites the trace."""
    try:
        recording = wait_for(workspace, f"Opening {path.name}…", lambda _: load_trace(path))
    except (StudioError, OSError) as error:
        workspace.banners.post("error", explain(error), "error", {"Show Its Fields": open_fields})
        return None
    buffer = Buffer.of(recording.computation)
    session = Session(
        Document(buffer, workspace.catalog, builtin_type(GENC_VALUE)), f"{path.stem} (trace).binpb"
    )
    adopt_argument(session.run_input, recording.argument, called=recording.called)
    session.results = results = RunResults.of_recording(buffer, recording)
    results.title, session.trace = path.name, results
    session.remember_run(results)
    session.marks.pins = {
        key_at(buffer, at): pin for at, pin in recording.pins.items() if at in results.nodes
    }
    if results.policy and recording.safety:
        session.run_input.enforce = recording.safety.enforce
        if results.policy.config != load_policy(DEFAULT_POLICY).config:
            session.run_input.policy = policy_document(file_holding(results.policy), workspace.catalog)
    page = workspace.add(session)
    page.banners.post("trace", _ABOUT, choices={"Show the File's Fields": open_fields})
    note_recent(path)
    return page
