import json
import threading
from pathlib import Path

import numpy as np
import pytest
from onnx import helper, numpy_helper
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication, QLineEdit

from genc_studio.document.paths import path_of
from genc_studio.inference.weights import EMBEDDER
from genc_studio.inference.xllm_json import RESPONSE, add_vector, new_response
from genc_studio.schema.builtin import GENC_VALUE, builtin_type
from genc_studio.ui import theme
from tests import test_arrays
from tests.support import DATA
from tests.test_embeddings import CAT, KITTEN, PICTURES, embedder  # noqa: F401
from tests.xllm import MODEL, Xllm

REQUEST = "xllm.proto.EmbeddingRequest"
ONNX_SCHEMA = Path(test_arrays.ONNX_SCHEMA)


def array_view(user, shape):
    view = user.page.show_view("Array")
    user.wait_until(
        lambda: view.numbers is not None and view.numbers.shape == shape and not view.summariser.running
    )
    return view


def cells(view):
    model = view.grid.cells
    return [[model.index(r, c).data() for c in range(model.columnCount())] for r in range(model.rowCount())]


def figures(view):
    return dict(pair.split("\xa0") for pair in view.figures.text().split(" ") if pair)


def click_on(user, plot, x, y):
    user.click(plot.viewport(), plot.mapFromScene(plot.box.mapViewToScene(QPointF(x, y))))


def fill_in(user, box, text):
    box.setFocus()
    user.press("Ctrl+A", "Delete")
    user.type(text)


@pytest.fixture
def model(user, blob):
    weights = numpy_helper.from_array(np.arange(24, dtype="f2").reshape(2, 3, 4), "weights")
    bias = helper.make_tensor("bias", 1, [3], [1, np.nan, -np.inf])
    content = helper.make_model(helper.make_graph([], "g", [], [], [weights, bias])).SerializeToString()
    user.open(blob(content), ONNX_SCHEMA, "onnx.ModelProto")
    return content


def test_slicing_editing_and_undoing_a_tensor(user, model, qtmodeltester):
    view = array_view(user, (2, 3, 4))
    qtmodeltester.check(view.grid.cells)
    assert view.chooser.currentText() == "graph.initializer[0]: weights: float16 [2, 3, 4]"
    assert view.grid.cells.headerData(4, view.grid.verticalHeader().orientation()) == "1, 1"
    fill_in(user, view.slice, "1, ::2, 1:3")
    assert cells(view) == [["13.0", "14.0"], ["21.0", "22.0"]]
    user.wait_until(lambda: getattr(view.charts.heat_map.image.image, "shape", 0) == (2, 2))
    click_on(user, view.charts.heat_map, 0, 1)
    view.grid.setFocus()
    user.retype("1e9")
    assert "does not fit float16" in view.grid.editors.complaint.text()
    user.press("Ctrl+A")
    user.type("-2")
    user.press("Return")
    assert user.session.document.buffer.read() == model.replace(np.float16(21).tobytes(), b"\x00\xc0")
    user.wait_until(lambda: figures(view)["min"] == "-2.0")
    user.wait_until(lambda: view.charts.heat_map.image.image.tolist() == [[13, 14], [-2, 22]])
    user.press("Ctrl+Z")
    user.wait_until(lambda: cells(view)[1][0] == "21.0")
    assert user.session.document.buffer.read() == model
    fill_in(user, view.slice, "2")
    assert "outside axis 0" in view.trouble.text()
    assert not view.importer.isEnabled()


def test_choosing_another_array_and_following_the_selection(user, model):
    view = array_view(user, (2, 3, 4))
    user.wait_until(lambda: view.chooser.count() == 2)
    view.chooser.setFocus()
    user.press("Down")
    array_view(user, (3,))
    assert [figures(view)[name] for name in ("count", "mean", "NaN", "infinite")] == ["3", "1", "1", "1"]
    assert view.charts.currentWidget() is view.charts.line
    view.grid.go_to(2)
    assert path_of(user.session.selected) == "graph.initializer[1].float_data[2]"
    user.select("graph.initializer[1].float_data[1]")
    assert view.grid.position == 1
    user.select("ir_version")
    user.wait_until(lambda: not view.seeker.running)
    assert path_of(user.session.selected) == "ir_version"
    view.grid.setFocus()
    user.retype("5")
    assert cells(array_view(user, (3,))) == [["1.0", "5.0", "-inf"]]


def test_a_tensor_in_a_computation_needs_no_schema(user, blob):
    held = {
        "type_url": "type.googleapis.com/tensorflow.TensorProto",
        "value": b"\x08\x03\x12\x04\x12\x02\x08\x03\x3a\x01\x07",
    }
    value = builtin_type(GENC_VALUE).message_class(struct={"element": [{"str": "a"}, {"tensor": held}]})
    user.open(blob(value.SerializeToString()), type_name=GENC_VALUE)
    view = array_view(user, (3,))
    view.grid.go_to(1)
    user.retype("300")
    assert cells(view) == [["7", "300", "7"]]
    assert user.hex.endswith("3a 04 07 ac 02 07")
    user.press("Ctrl+Z")
    user.wait_until(lambda: cells(view) == [["7", "7", "7"]])


def test_npy_export_and_import_is_one_undo_step(user, model, tmp_path):
    view = array_view(user, (2, 3, 4))
    with user.answering(tmp_path / "w.npy"):
        user.click(view.exporter)
    assert np.array_equal(np.load(tmp_path / "w.npy"), np.arange(24, dtype="f2").reshape(2, 3, 4))
    np.save(tmp_path / "w.npy", np.eye(2))
    with user.answering(tmp_path / "w.npy"):
        user.click(view.importer)
    assert cells(array_view(user, (2, 2))) == [["1.0", "0.0"], ["0.0", "1.0"]]
    user.press("Ctrl+Z")
    assert user.session.document.buffer.read() == model


def test_bytes_keep_the_dtype_and_shape_that_they_were_given(user, blob):
    path = blob("52 08 803f 0040 4040 8040")
    for first in (True, False):
        user.open(path, DATA / "everything.proto", "test.Everything")
        user.select("a_bytes")
        if first:
            view = array_view(user, (8,))
            view.dtype.setFocus()
            user.type("bf")
            fill_in(user, view.shape, "3")
            user.press("Return")
            user.wait_until(lambda view=view: "needs 3 bfloat16" in view.trouble.text())
            fill_in(user, view.shape, "2, -1")
            user.press("Return")
        assert cells(array_view(user, (2, 2))) == [["1.0", "2.0"], ["3.0", "4.0"]]
        user.press("Ctrl+W")


@pytest.mark.parametrize(
    "values", [[], [0.0], [np.nan] * 4, [-1.7e308, 1.7e308, 0, 5e-324], [1e-300, 2e-300] * 2]
)
def test_awkward_values_can_be_plotted_in_both_themes(user, blob, values):
    numbers = np.array(values).reshape((2, 2) if len(values) == 4 else () if values else (3, 0))
    user.open(blob(numpy_helper.from_array(numbers).SerializeToString()), ONNX_SCHEMA, "onnx.TensorProto")
    view = array_view(user, numbers.shape)
    for number, scheme in enumerate(("dark", "dark", "system")):
        theme.choose(scheme)
        view.charts.setCurrentIndex(number)
        user.qtbot.wait(40)
        assert view.charts.currentWidget().backgroundBrush().color() == user.window.palette().base().color()
        view.grab()
    assert figures(view)["count"] == str(len(values))


def vectors_view(user, count):
    view = user.page.show_view("Vectors")
    user.wait_until(
        lambda: len(view.map.points) == count and not (view.job.running or view.neighbours.job.running)
    )
    return view


def test_the_matrix_map_and_neighbours_agree_with_numpy(user, blob):
    rows = (np.random.default_rng(0).normal(size=(40, 30)) * ([9, 5] + [1] * 28)).astype("f4")
    response = new_response()
    for vector in (*rows, np.zeros(30), np.ones(3)):
        add_vector(response, vector)
    user.open(blob(response.SerializeToString()), type_name=RESPONSE)
    view = vectors_view(user, 40)
    assert "2 left out" in view.summary.text()
    units = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    user.wait_until(lambda: view.matrix.image.image is not None)
    assert view.matrix.image.image == pytest.approx(units @ units.T, abs=1e-5)
    left, spreads, _ = np.linalg.svd(units - units.mean(axis=0), full_matrices=False)
    assert np.abs(view.map.points) == pytest.approx(np.abs(left * spreads)[:, :2], abs=1e-3)
    click_on(user, view.matrix, 3, 7)
    assert path_of(user.session.selected) == "data[7]"
    order = np.argsort(-units @ units[7])[1:].tolist()
    user.wait_until(lambda: [number for number, _ in view.neighbours.results] == order)
    with user.answering(blob(b"only one\n", "short.txt")):
        user.click(view.labeller)
    assert "1 line, for 42 vectors" in user.banner("refused").label.text()
    with user.answering(blob("\r\n".join(f"<b>{n}" for n in range(42)).encode(), "labels.txt")):
        user.click(view.labeller)
    user.wait_until(lambda: view.current_label.text() == "<b>7")
    assert [each for each in QApplication.topLevelWidgets() if each.isVisible()] == [user.window]


def run_request(user):
    tabs, bar = user.window.workspace.count(), user.page.request_bar
    user.press("F5")
    user.wait_until(lambda: not bar.child.busy)
    return user.window.workspace.count() > tabs


@pytest.mark.usefixtures("embedder")
def test_f5_embeds_on_the_local_model_after_offering_it(user, blob, tmp_path, monkeypatch):
    folder = EMBEDDER.folder
    monkeypatch.setenv("GENC_STUDIO_MODELS", str(tmp_path / "models"))
    user.open(blob(f'input: "{CAT}"'.encode(), "cat.txtpb"), type_name=REQUEST)
    request = user.page
    assert not run_request(user)
    with user.answering(folder):
        user.click(user.banner("weights").buttons["Use a Folder…"])
    user.wait_until(lambda: user.page is not request)
    assert user.session.name == "cat_response.binpb"
    assert "1 vector of 384 from 9 tokens" in user.banner("answer").label.text()
    user.window.workspace.setCurrentWidget(request)
    user.select("input")
    user.retype(KITTEN)
    assert run_request(user)
    rows = vectors_view(user, 2).neighbours.rows
    assert (rows.index(0, 0).data()[:5], rows.index(0, 1).data()) == ("0.569", f"1: {CAT}")


def test_a_multimodal_request_on_a_server_with_a_stored_key(user, blob, serving, own_keyring):
    server = serving(Xllm("BF16"))
    text = f'model: "{MODEL}" encoding_format: "binary" dimensions: 2 {PICTURES}'
    user.open(blob(text.encode(), "mm.txtpb"), type_name="xllm.proto.MMEmbeddingRequest")
    bar = user.page.request_bar
    fill_in(user, bar.place, server.url)
    assert run_request(user)
    assert json.loads(server.requests[0].body)["encoding_format"] == "binary"
    assert "ignored dimensions" in user.banner("answer").label.text()
    assert vectors_view(user, 2).current_label.text() == "data[0].mm_embeddings[0]"
    assert cells(array_view(user, (3, 4)))[2] == ["8.0", "9.0", "10.0", "11.0"]
    user.press("Ctrl+W")

    def enter_key(dialog):
        dialog.findChild(QLineEdit).setText("sk-secret")
        dialog.accept()

    with user.answering(enter_key):
        user.click(bar.key)
    assert own_keyring == {server.address: "sk-secret"}


def test_errors_stay_on_the_page_and_stop_ends_the_wait(user, blob, serving):
    server, release = serving(Xllm()), threading.Event()
    user.open(blob(b'model: "other" input: "Hi"', "r.txtpb"), type_name=REQUEST)
    bar = user.page.request_bar
    fill_in(user, bar.place, server.url)
    assert not run_request(user)
    assert f"It serves {MODEL}" in bar.status.text()
    server.answer = lambda _: str(release.wait())
    user.press("F5")
    user.wait_until(lambda: len(server.requests) == 3)
    user.press("Shift+F5")
    release.set()
    assert (bar.status.text(), bar.child.process, bar.stopper.isEnabled()) == ("Stopped.", None, False)
