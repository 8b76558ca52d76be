"""Datasets, replay, safety scoring and the graph. As a program, it times one of the last two."""

import json
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

from benchmarks.measure import PYTHON, STUDIO, Contest
from genc_studio.locations import RESOURCES
from genc_studio.wire.varint import encode_field

CHAIN = RESOURCES / "examples" / "prompt_chain.binpb"
_FRAME = 0.016
_ROW_BY_ROW = """
import genc_studio, json, runpy, sys
computation, models = open(sys.argv[1], 'rb').read(), {'/studio/local': runpy.run_path(sys.argv[3])['answer']}
for line in open(sys.argv[2]):
    print(json.dumps(genc_studio.run(computation, json.loads(line), models=models)))
"""
_MODEL = """
import genc_studio, time
@genc_studio.model('/studio/local', parallel=8)
def answer(prompt): return time.sleep({}) or 'Yes.'
"""
# The same network on the same windows, with each text so far scored afresh.
_SCORE = """
import numpy as np, sys
from genc_studio.inference.classifiers import toxic_bert
from genc_studio.inference.language import detect_language
from time import perf_counter
network, words = toxic_bert()._network, open(sys.argv[1]).read().split()
detect_language('')
began = perf_counter()
for end in range(24, len(words) + 1, 24):
    ids = tuple(network.tokenizer.encode(text := ' '.join(words[:end])).ids)
    last = max(len(ids) - 62, 0)
    network.score([ids[start : start + 62] for start in [*range(0, last, 46), last]]).max(0), detect_language(text)
print(perf_counter() - began)
"""
_WORDS = "the a train river quietly leaves crosses old bright morning town under seven and reads window"


def _intrinsic(uri: str, static: bytes) -> bytes:
    return encode_field(0x62, encode_field(0x0A, uri.encode()) + encode_field(0x12, static))


def _struct(elements: list[bytes]) -> bytes:
    return encode_field(0x32, b"".join(encode_field(0x12, each) for each in elements))


def contests(folder: Path) -> Iterator[Contest]:
    rows, answer, wide = folder / "rows.jsonl", folder / "answer.txt", folder / "wide.binpb"
    for count, wait in ((100, 0.05), (10_000, 0)):
        rows.write_text("".join(json.dumps(f"Question {n}?") + "\n" for n in range(count)))
        (plugin := folder / "waiting.py").write_text(_MODEL.format(wait))
        ours, peer = (
            [*STUDIO, "run", CHAIN, "--inputs", rows, "--plugin", plugin],
            [*PYTHON, "-c", _ROW_BY_ROW, CHAIN, rows, plugin],
        )
        yield Contest(
            f"dataset of {count:,} rows, {wait * 1000:g} ms a call", ours, "a loop over the Python API", peer
        )

    asked, trace = [*STUDIO, "run", CHAIN, "--arg", "Why is the sky blue?"], folder / "sky.trace"
    quiet = ["sh", "-c", '"$@" 2>/dev/null', "sh"]
    subprocess.run([*quiet, *asked, "--trace", trace], check=True, stdout=subprocess.DEVNULL)
    yield Contest(
        "replay of the prompt chain", [*quiet, *asked, "--replay", trace], "asking the local model", asked
    )

    answer.write_text(" ".join(random.Random(1).choices(_WORDS.split(), k=720)))
    own = [*PYTHON, "-m", "benchmarks.debugging"]
    afresh = lambda: float(subprocess.check_output([*PYTHON, "-c", _SCORE, answer]))  # noqa: E731
    yield Contest(
        "safety checks of a 720-word stream",
        [*own, "stream", answer],
        "scoring it afresh each time",
        afresh,
        True,
    )

    steps = [_intrinsic("prompt_template", encode_field(0x1A, b"Step %d: {x}" % n)) for n in range(19)]
    wide.write_bytes(_intrinsic("fallback", _struct([_intrinsic("serial_chain", _struct(steps))] * 50)))
    yield Contest(
        "graph of 1,000 nodes, slowest zoom's frame",
        [*own, "graph", wide],
        "a 16 ms frame",
        lambda: _FRAME,
        True,
    )


def time_stream(path: Path) -> float:
    from genc_studio.safety.choice import ScorerChoice
    from genc_studio.safety.scoring import scorer_for

    scorer, words = scorer_for(ScorerChoice()), path.read_text().split()
    scorer([""])
    began = perf_counter()
    for end in range(24, len(words) + 1, 24):
        scorer([" ".join(words[:end])])
    return perf_counter() - began


def time_graph(path: Path) -> float:
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QApplication

    from genc_studio.schema.catalog import Catalog
    from genc_studio.ui import theme
    from genc_studio.ui.main_window import MainWindow

    _application = QApplication(theme.ARGUMENTS)
    window = MainWindow(Catalog())
    window.show()
    canvas = window.files.open(path).show_view("Graph").canvas
    QTest.qWaitForWindowExposed(window)
    canvas.fit()
    medians = []
    for _ in range(12):
        frames = []
        for _ in range(9):
            began = perf_counter()
            canvas.viewport().repaint()
            frames.append(perf_counter() - began)
        medians.append(sorted(frames)[4])
        canvas.zoom(1.25)
    return max(medians)


if __name__ == "__main__":
    print({"stream": time_stream, "graph": time_graph}[sys.argv[1]](Path(sys.argv[2])))
