"""Tensors and embeddings. As a program, it times one view of a file: `python -m benchmarks.arrays FILE TYPE VIEW`."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

from benchmarks.measure import PYTHON, STUDIO, Contest

TENSOR, RESPONSE = "xllm.proto.Tensor", "xllm.proto.EmbeddingResponse"
# Each peer starts, as Studio's timing does, from an open window, and has numpy and its plots still to import.
_PLOTTER = """
from PySide6.QtWidgets import QApplication
from time import perf_counter
application = QApplication([])
began = perf_counter()
import numpy as np, pyqtgraph as pg
{}
print(perf_counter() - began)
"""
_PARSE = """
from genc_studio.schema.builtin import builtin_type
m = builtin_type({!r}).message_class.FromString(open({!r}, 'rb').read())
"""
_IMAGE = "pg.image(np.asarray(m.contents.fp32_contents).reshape(m.shape)).grab()"
_LINE = "pg.plot(np.asarray(m.contents.fp32_contents), autoDownsample=True, downsampleMethod='peak').grab()"
_VECTORS = """
v = np.array([np.asarray(each.embedding) for each in m.data])
v /= np.linalg.norm(v, axis=1, keepdims=True)
cosines = v @ v.T
np.argsort(-cosines[0])
pg.image(cosines).grab()
v -= v.mean(axis=0)
pg.plot(v @ np.linalg.eigh(v.T @ v)[1][:, -2:], pen=None, symbol='o').grab()
"""
_EMBED = """
import numpy as np, onnxruntime, sys, tokenizers
from genc_studio.inference.weights import EMBEDDER
tokenizer = tokenizers.Tokenizer.from_file(str(EMBEDDER.folder / 'tokenizer.json')).compile()
session = onnxruntime.InferenceSession(EMBEDDER.folder / 'onnx/model.onnx')
texts, rows = sorted(open(sys.argv[1]).read().splitlines(), key=len), []
for start in range(0, len(texts), 32):
    batch = tokenizer.encode_batch(texts[start : start + 32], padding=tokenizers.Padding())
    ids, mask = np.array([e.ids for e in batch], 'i8'), np.array([e.attention_mask for e in batch], 'i8')
    states = session.run(None, {'input_ids': ids, 'attention_mask': mask, 'token_type_ids': ids * 0})[0]
    sums = (states * mask[..., None]).sum(1)
    rows.append(sums / np.linalg.norm(sums, axis=1, keepdims=True))
np.save(sys.argv[2], np.concatenate(rows))
"""


def contests(folder: Path) -> Iterator[Contest]:
    subprocess.run([*PYTHON, "-m", "benchmarks.arrays", folder], check=True)
    for work, name, type_name, view, script in (
        ("heat map, 100 floats", "small", TENSOR, "Array", _IMAGE),
        ("heat map, 25 million floats", "square", TENSOR, "Array", _IMAGE),
        ("line plot, 25 million floats", "flat", TENSOR, "Array", _LINE),
        ("matrix, map and neighbours, 10,000 × 1,024", "vectors", RESPONSE, "Vectors", _VECTORS),
    ):
        file = folder / f"{name}.binpb"
        peer = [*PYTHON, "-c", _PLOTTER.format(_PARSE.format(type_name, str(file)) + script)]
        yield Contest(
            f"array view: {work}",
            (*PYTHON, "-m", "benchmarks.arrays", file, type_name, view),
            "upb, numpy and pyqtgraph script",
            lambda peer=peer: float(subprocess.check_output(peer)),
            times_itself=True,
        )
    file, output = folder / "square.binpb", folder / "out.npy"
    save = f"f = open({str(output)!r}, 'wb'); np.save(f, np.asarray(m.contents.fp32_contents)); os.fsync(f.fileno())"
    yield Contest(
        "`array --export`, 25 million floats",
        (*STUDIO, "array", file, "--type", TENSOR, "--export", output),
        "upb and numpy script",
        (*PYTHON, "-c", f"import os, numpy as np{_PARSE.format(TENSOR, str(file))}{save}"),
    )
    for count in (1, 500):
        lines = folder / f"{count}.txt"
        yield Contest(
            f"`embed` {count} sentence{'s' * (count > 1)}",
            (*STUDIO, "embed", "--lines", lines, "-o", output),
            "onnxruntime script",
            (*PYTHON, "-c", _EMBED, lines, output),
        )


def _generate(folder: Path) -> None:
    import numpy as np

    from genc_studio.inference.install import install
    from genc_studio.inference.weights import EMBEDDER
    from genc_studio.inference.xllm_json import add_vector, fill, new_response
    from genc_studio.schema.builtin import builtin_type

    chance = np.random.default_rng(0)
    for name, shape in (("small", (10, 10)), ("square", (5000, 5000)), ("flat", (25_000_000,))):
        tensor = builtin_type(TENSOR).message_class(datatype="FP32", shape=shape)
        fill(tensor.contents, "fp32_contents", chance.standard_normal(shape, np.float32).ravel())
        (folder / f"{name}.binpb").write_bytes(tensor.SerializeToString())
    response = new_response()
    for vector in chance.standard_normal((10_000, 1024), np.float32):
        add_vector(response, vector)
    (folder / "vectors.binpb").write_bytes(response.SerializeToString())
    words = (Path(__file__).parent.parent / "LICENSE").read_text().split()
    for count in (1, 500):
        lines = (" ".join(chance.choice(words, chance.integers(5, 25))) for _ in range(count))
        (folder / f"{count}.txt").write_text("\n".join(lines))
    install(EMBEDDER, lambda _: None)


def _time_view(file: Path, type_name: str, name: str) -> None:
    """From choosing the view in an open window until its plots are painted."""
    from PySide6.QtCore import QTimer
    from PySide6.QtWidgets import QApplication

    from genc_studio.schema.catalog import Catalog
    from genc_studio.ui import theme
    from genc_studio.ui.main_window import MainWindow

    application = QApplication(theme.ARGUMENTS)
    window = MainWindow(catalog := Catalog())
    page = window.files.open(file, catalog.require(type_name))
    window.show()

    def choose() -> None:
        began = perf_counter()
        view = page.show_view(name)

        def finish() -> None:
            view.repaint()
            print(perf_counter() - began, flush=True)
            os._exit(0)

        # The matrix is the last part of the Vectors view to be drawn.
        for plot in (view.matrix,) if name == "Vectors" else (view.charts.heat_map, view.charts.line):
            plot.drawn.connect(finish)

    QTimer.singleShot(500, choose)
    application.exec()


if __name__ == "__main__":
    _time_view(Path(sys.argv[1]), *sys.argv[2:]) if sys.argv[2:] else _generate(Path(sys.argv[1]))
