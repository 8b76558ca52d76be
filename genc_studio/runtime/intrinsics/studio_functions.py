"""The custom functions under /studio/, which run Studio's own models."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from genc_studio.errors import StudioError
from genc_studio.inference.weights import EMBEDDER, SCORER, Weights
from genc_studio.runtime.failure import Code, Failure, invalid
from genc_studio.runtime.host import Host
from genc_studio.runtime.pending import Lane
from genc_studio.runtime.trace import Call
from genc_studio.runtime.value import FLOAT, INT, STR, Value, describe_kind, from_python
from genc_studio.safety.findings import OK, highest_scores

if TYPE_CHECKING:
    from genc_studio.runtime.screening import Screen

STUDIO_LANE = Lane("studio", 2)


class StudioFunction(NamedTuple):
    run: Callable[[Host, Value, Call], Value]
    weights: Weights
    about: str


def _vectors(texts: Sequence[str]) -> list[list[float]]:
    from genc_studio.inference.local_embedding import embed

    try:
        vectors: list[list[float]] = embed(texts).tolist() if texts else []
    except StudioError as error:
        raise Failure(Code.FAILED_PRECONDITION, str(error)) from None
    return vectors


def _embed(_host: Host, argument: Value, _call: Call) -> Value:
    texts = argument.elements or [argument]
    if any(text.kind != STR for text in texts):
        raise invalid(
            f"/studio/embed needs a text or a struct of texts, and was given {describe_kind(argument)}."
        )
    vectors = _vectors([text.text for text in texts])
    return from_python(vectors if argument.elements else vectors[0])


def _similarity(_host: Host, argument: Value, _call: Call) -> Value:
    from genc_studio.inference.similarity import cosine

    pair = argument.elements
    numeric = [bool(each.elements) and all(n.kind in (FLOAT, INT) for n in each.elements) for each in pair]
    if len(pair) != 2 or not all(
        is_vector or each.kind == STR for each, is_vector in zip(pair, numeric, strict=True)
    ):
        raise invalid("/studio/similarity needs a struct of two, each a text or a struct of numbers.")
    embedded = iter(_vectors([each.text for each in pair if each.kind == STR]))
    try:
        return from_python(cosine(*([n.data for n in each.elements] or next(embedded) for each in pair)))
    except StudioError as error:
        raise invalid(str(error)) from None


def _safety_check(host: Host, argument: Value, call: Call) -> Value:
    texts = argument.elements or [argument] * 2
    if len(texts) != 2 or any(text.kind != STR for text in texts):
        raise invalid("/studio/safety_check needs a text, or a struct of two: a request and its response.")
    safety = (host.screen or _builtin_screen(host)).score_now(call, *texts)
    return from_python(
        {"ok": safety.passed, "verdict": safety.verdict or OK, "scores": highest_scores(safety.findings)}
    )


def _builtin_screen(host: Host) -> Screen:
    from genc_studio.runtime.screening import Screen
    from genc_studio.safety.choice import ScorerChoice
    from genc_studio.safety.policy_files import DEFAULT_POLICY, load_policy
    from genc_studio.safety.scoring import scorer_for

    return Screen(load_policy(DEFAULT_POLICY), scorer_for(ScorerChoice()), host.trace)


STUDIO_FUNCTIONS = {
    "/studio/embed": StudioFunction(_embed, EMBEDDER, "The vector of a text, or of each text in a struct."),
    "/studio/similarity": StudioFunction(
        _similarity, EMBEDDER, "How alike two texts or vectors are, from -1 to 1."
    ),
    "/studio/safety_check": StudioFunction(
        _safety_check, SCORER, "Judges a text by the run's policy: <ok, verdict, scores>."
    ),
}
