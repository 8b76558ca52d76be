"""Judging many stored scores again under other thresholds, quickly enough to follow a slider."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from genc_studio.safety.findings import FILTERED, OK, Finding, Threshold
from genc_studio.safety.policy import RuleKey


class Quality(NamedTuple):
    """None where there is nothing to divide by."""

    precision: float | None
    recall: float | None

    @classmethod
    def of(cls, judged: Iterable[tuple[bool, bool]]) -> Quality:
        """For each labelled row: whether it was flagged, and whether its label says unsafe."""
        pairs = list(judged)
        hits, flagged, unsafe = (sum(map(test, pairs)) for test in (all, lambda p: p[0], lambda p: p[1]))
        return cls(hits / flagged if flagged else None, hits / unsafe if unsafe else None)

    def __str__(self) -> str:
        return "Precision {}, recall {}".format(*("–" if share is None else f"{share:.0%}" for share in self))


class ScoreTable:
    """An item is a row of a dataset, or a call of a run. They are numbered as they are added."""

    def __init__(self) -> None:
        self.labels: Sequence[str] = ()
        self.complete: list[bool] = []
        self._as_run: list[bool] = []
        # Objections that no threshold changes: an error, or the language.
        self._fixed: list[bool] = []
        self._rows: dict[RuleKey, tuple[list[int], list[Sequence[float]]]] = {}
        self._arrays: dict[RuleKey, tuple[NDArray[np.intp], NDArray[np.float32]]] = {}

    def __len__(self) -> int:
        return len(self._as_run)

    def add(self, findings: Sequence[Finding], *, complete: bool) -> None:
        """An item that is not `complete` was blocked, so some of its text was never scored."""
        self.complete.append(complete)
        objections = {finding.objection for finding in findings}
        for finding in findings:
            found, check = finding.assessment, finding.check
            self.labels = self.labels or (found.labels if found else ())
            if found and not check.deferred and not finding.failed and len(found.scores) == len(self.labels):
                owners, scores = self._rows.setdefault((check.stage, check.number), ([], []))
                owners.append(len(self))
                scores.append(found.scores)
        self._as_run.append(bool(objections - {OK}))
        self._fixed.append(bool(objections - {OK, FILTERED}))
        self._arrays = {}

    def _matrices(self) -> dict[RuleKey, tuple[NDArray[np.intp], NDArray[np.float32]]]:
        self._arrays = self._arrays or {
            key: (np.array(owners, np.intp), np.array(scores, np.float32))
            for key, (owners, scores) in self._rows.items()
        }
        return self._arrays

    def flagged(self, thresholds: Mapping[RuleKey, Sequence[Threshold]] | None = None) -> NDArray[np.bool_]:
        """For each item. Without `thresholds`, as it was when it ran."""
        flags = np.array(self._as_run if thresholds is None else self._fixed, bool)
        for key, (owners, scores) in self._matrices().items() if thresholds is not None else ():
            for _, position, limit in (thresholds or {}).get(key, ()):
                flags[owners[scores[:, position] >= limit] if position < scores.shape[1] else owners] = True
        return flags

    def highest(self, position: int, keys: Iterable[RuleKey]) -> NDArray[np.float32]:
        """Each item's score in one category, under these checks. NaN if it has none."""
        highest, matrices = np.full(len(self), np.nan, np.float32), self._matrices()
        for owners, scores in (
            matrices[key] for key in keys if key in matrices and position < len(self.labels)
        ):
            np.fmax.at(highest, owners, scores[:, position])
        return highest
