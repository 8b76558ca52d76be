"""The options that `run` and `check` share: which policy, and which scorer."""

from __future__ import annotations

import argparse
from pathlib import Path

from genc_studio.cli.output import tell
from genc_studio.errors import StudioError
from genc_studio.safety.choice import BUILTIN, SCORER_FORMS, SafetyChoice, ScorerChoice


def add_scorer_options(group: argparse._ActionsContainer) -> None:
    group.add_argument("--feature", metavar="NAME", help="which of the policy file's features to use")
    group.add_argument("--scorer", metavar="SCORER", help=SCORER_FORMS)
    group.add_argument(
        "--scorer-languages",
        metavar="CODES",
        help="those that it knows, such as en,de or any (default: en; a server, any)",
    )


def scorer_from(arguments: argparse.Namespace) -> ScorerChoice:
    return ScorerChoice(arguments.scorer or BUILTIN, arguments.scorer_languages or "")


def safety_from(arguments: argparse.Namespace, policy: str, *, enforce: bool = False) -> SafetyChoice:
    from genc_studio.safety.policy_files import DEFAULT_POLICY, load_policy

    loaded = load_policy(DEFAULT_POLICY if policy == "default" else Path(policy), arguments.feature)
    require_fit(choice := loaded.choice(scorer_from(arguments), enforce=enforce))
    if gap := loaded.gap:
        tell(f"Warning: {gap}")
    return choice


def require_fit(choice: SafetyChoice) -> None:
    from genc_studio.safety.policy import Policy
    from genc_studio.safety.scoring import scorer_for

    labels = scorer_for(choice.scorer).labels
    try:
        Policy.chosen(choice).require_fit(labels)
    except StudioError as error:
        raise StudioError(
            f"{error} genc-studio check --new-policy FILE writes a policy that fits a scorer."
        ) from None
