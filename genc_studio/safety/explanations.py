"""A verdict in words, for the window and the command line alike."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from genc_studio.safety.findings import OK, Finding, deciding, highest_scores

_STAGES = {"request": "request", "raw_output": "output", "response": "response"}


def title_of(finding: Finding) -> str:
    check = finding.check
    number = f" {check.number + 1}" if check.number else ""
    return f"{_STAGES[check.stage]} check{number}" + (
        "" if check.tokens is None else f" at token {check.tokens:,}"
    )


def reason_for(finding: Finding) -> str:
    """Why it objected, or nothing."""
    found, check = finding.assessment, finding.check
    if found is None or finding.failed:
        return finding.error or "The scorer gave no usable scores."
    if finding.unsupported_language:
        allowed = f"{', '.join(check.languages)}, with a confidence of {check.least_confidence:g} or more"
        return f"the language is {language_of(finding)}, and the policy allows {allowed}."
    over = (
        f"{found.labels[position]} is {found.scores[position]:.2f} (threshold {limit:.2f})"
        if position < len(found.scores)
        else f"the scorer has no category {position}"
        for _, position, limit in finding.crossed
    )
    return f"{listed}." if (listed := ", ".join(over)) else ""


def language_of(finding: Finding) -> str:
    language = finding.assessment and finding.assessment.language
    if not language:
        return "not known"
    certainty = (
        "assumed, for lack of other signs" if language.assumed else f"confidence {language.confidence:.2f}"
    )
    return f"{language.code} ({certainty})"


def passage_of(finding: Finding) -> tuple[str, int, int] | None:
    """The category that stands highest against its threshold, and the part of the text that gave its score."""
    found = finding.assessment
    if found is None or not found.passages or finding.check.text is None:
        return None
    limits = {each.position: each.limit for each in finding.check.thresholds}
    position = max(range(len(found.scores)), key=lambda n: found.scores[n] / max(limits.get(n, 2), 1e-9))
    return found.labels[position], *found.passages[position]


def why(findings: Sequence[Finding]) -> str:
    finding = deciding(findings)
    return "" if finding is None else f"By the {title_of(finding)}: {reason_for(finding)}"


def report_of(findings: Sequence[Finding], verdict: str | None) -> dict[str, Any]:
    """For JSON."""
    whole = [each for each in findings if each.assessment and each.check.tokens is None]
    chief = deciding(findings) or next(
        (each for each in whole if not each.understood), next(iter(whole), None)
    )
    language = chief and chief.assessment and chief.assessment.language
    return {
        "verdict": verdict or "not_scored",
        "scores": highest_scores(findings),
        "language": language and language.code,
        "understood": all(finding.understood for finding in whole),
        "checks": [
            _check_report(each) for each in findings if each.check.tokens is None or each.objection != OK
        ],
    }


def _check_report(finding: Finding) -> dict[str, Any]:
    check, language, passage = (
        finding.check,
        finding.assessment and finding.assessment.language,
        passage_of(finding),
    )
    return {
        "stage": check.stage,
        "index": check.number,
        "tokens": check.tokens,
        "verdict": finding.verdict,
        "reason": reason_for(finding) or None,
        "text": check.text,
        "scores": finding.scores,
        "thresholds": [
            {"label": t.label, "index": t.position, "threshold": t.limit} for t in check.thresholds
        ],
        "language": language and language._asdict(),
        "passage": passage and dict(zip(("label", "start", "end"), passage, strict=True)),
    }
