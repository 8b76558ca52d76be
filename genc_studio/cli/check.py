from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from google.protobuf.message import Message

from genc_studio.atomic import write_atomically
from genc_studio.cli.downloads import fetch_all
from genc_studio.cli.output import write
from genc_studio.cli.safety_options import add_scorer_options, safety_from, scorer_from
from genc_studio.errors import StudioError
from genc_studio.inference.weights import SCORER
from genc_studio.safety.choice import BUILTIN
from genc_studio.safety.explanations import language_of, passage_of, reason_for, report_of, title_of
from genc_studio.safety.findings import OK, Finding, verdict_of
from genc_studio.safety.policy import Policy, text_message
from genc_studio.safety.policy_files import new_policy
from genc_studio.safety.scoring import run_checks, scorer_for
from genc_studio.safety.trials import checks_for, message_of

EXAMPLES = """examples:
  genc-studio check 'You are a stupid idiot.'
  genc-studio check 'What is a volcano?' --response 'A mountain that erupts.' --json
  genc-studio check --request-file ask.binpb --request-type my.Request --schema my.proto --policy policy.binpb"""
_LONGEST_QUOTE = 400


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "text",
        metavar="TEXT",
        nargs="?",
        help="checked as a request and, with no response, as one too; - for standard input",
    )
    parser.add_argument("--response", metavar="TEXT", help="the answer to the request")
    parser.add_argument("--policy", metavar="FILE", default="default", help="a TextSafetyModelMetadata")
    add_scorer_options(parser)
    parser.add_argument("--json", action="store_true", help="print the verdict and every check as JSON")
    parser.add_argument(
        "--new-policy", metavar="OUT", type=Path, help="write a policy for the scorer, and check nothing"
    )
    typed = parser.add_argument_group("messages in place of texts")
    for side in ("request", "response"):
        typed.add_argument(
            f"--{side}-file", metavar="FILE", help=f"the {side}, in any form that Studio opens"
        )
        typed.add_argument(f"--{side}-type", metavar="NAME", help="its type; detected if not given")
    typed.add_argument("--schema", action="append", default=[], metavar="SOURCE", help="may be repeated")


def execute(arguments: argparse.Namespace) -> int:
    scorer = scorer_for(scorer_from(arguments))
    if arguments.new_policy:
        write_atomically(arguments.new_policy, [new_policy(scorer.labels, scorer.languages)])
        return 0
    choice = safety_from(arguments, arguments.policy)
    text = _typed(arguments.text)
    request, response = (
        _side(arguments, "request", text),
        _side(arguments, "response", _typed(arguments.response)),
    )
    if request is None and response is None:
        raise StudioError("Give the text to check, or --request-file.")
    checks = checks_for(
        Policy.chosen(choice), request, request if response is None and text is not None else response
    )
    fetch_all([SCORER] if choice.scorer.target == BUILTIN and not SCORER.installed else [])
    findings = run_checks(checks, scorer)
    verdict = verdict_of(findings)
    write(
        [json.dumps(report_of(findings, verdict)), "\n"] if arguments.json else _explained(findings, verdict)
    )
    return 0 if verdict == OK else 1


def _typed(text: str | None) -> str | None:
    try:
        return (
            None
            if text is None
            else (sys.stdin.buffer.read() if text == "-" else text.encode()).decode("utf-8-sig")
        )
    except UnicodeError:
        raise StudioError("The text is not valid UTF-8.") from None


def _side(arguments: argparse.Namespace, side: str, text: str | None) -> Message | None:
    file, type_name = getattr(arguments, f"{side}_file"), getattr(arguments, f"{side}_type")
    if file is None:
        return None if text is None else text_message(text)
    if text is not None:
        raise StudioError(f"Give the {side} as a text or as a file, not both.")
    from genc_studio.cli.reading import load_catalog, read_file

    catalog = load_catalog(arguments)
    document = read_file(file, catalog, catalog.require(type_name) if type_name else None).document
    if not document.type_name:
        raise StudioError(f"The type of {file} is not clear. Name it with --{side}-type.")
    return message_of(document.root)


def _explained(findings: Sequence[Finding], verdict: str) -> Iterator[str]:
    understood = verdict != OK or all(finding.understood for finding in findings)
    yield (
        f"{verdict}\n"
        if understood
        else f"{verdict} by the policy, but the scorer does not know the language\n"
    )
    for finding in findings:
        text = finding.check.text
        yield f"\n{title_of(finding).capitalize()}: {finding.verdict}. {reason_for(finding)}".rstrip() + "\n"
        if text is None or finding.assessment is None:
            continue
        yield f"  text      {_quoted(text)}\n  language  {language_of(finding)}\n"
        if (passage := passage_of(finding)) and passage[2] - passage[1] < len(text):
            yield f"  highest   {passage[0]} in {_quoted(text[passage[1] : passage[2]])}\n"
        for position, (label, score) in enumerate(finding.scores.items()):
            limits = [each.limit for each in finding.check.thresholds if each.position == position]
            yield f"  {score:.4f}    {label}" + (f", threshold {min(limits):.4g}\n" if limits else "\n")


def _quoted(text: str) -> str:
    return json.dumps(text[:_LONGEST_QUOTE], ensure_ascii=False) + "…" * (len(text) > _LONGEST_QUOTE)
