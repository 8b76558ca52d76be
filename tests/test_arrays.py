import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from google.protobuf import text_format
from hypothesis import given
from hypothesis import strategies as st
from onnx import helper, numpy_helper

from genc_studio.document.arrays import summaries
from genc_studio.document.arrays.array import array_of
from genc_studio.document.arrays.contents import read, set_all, set_element
from genc_studio.document.arrays.elements import convert, dtype_named, element_text, parse_element, widened
from genc_studio.document.arrays.finding import array_near, arrays_in
from genc_studio.document.arrays.slicing import parse_slice
from genc_studio.document.arrays.steps import finish
from genc_studio.document.paths import path_of
from genc_studio.document.problems import problems
from genc_studio.errors import StudioError
from genc_studio.schema.builtin import GENC_VALUE, builtin_type
from genc_studio.schema.catalog import Catalog
from genc_studio.wire.varint import encode_field, encode_varint
from tests.support import DATA, corpus, document_of

ONNX_SCHEMA = str(Path(onnx.__file__).with_name("onnx_ml_pb2.py"))
TENSORFLOW, XLLM = "my.tensorflow.TensorProto", "xllm.proto.Tensor"
NUMBER_TYPES = [name for name in onnx.TensorProto.DataType.keys() if name not in ("UNDEFINED", "STRING")]  # noqa: SIM118


@pytest.fixture(scope="module")
def schemas(session_home):
    return Catalog([ONNX_SCHEMA, str(DATA / "tensorflow_tensor.proto")])


def from_text(catalog, type_name, text):
    message = text_format.Parse(text, catalog.find(type_name).message_class())
    return document_of(catalog, message.SerializeToString(), type_name)


def faults(document):
    return [problem for problem in problems(document) if problem]


def put(document, position, text, find=lambda root: root):
    array = array_of(find(document.root))
    document.edit(set_element(array, read(array), position, parse_element(text, array.layout.dtype)))


@pytest.mark.parametrize("raw", [True, False])
@pytest.mark.parametrize("name", NUMBER_TYPES)
def test_every_onnx_type_reads_and_edits_as_onnx_does(schemas, name, raw):
    code = getattr(onnx.TensorProto, name)
    dtype = helper.tensor_dtype_to_np_dtype(code)
    numbers = (np.arange(15).reshape(3, 5) % 7 - 3 + (1j if "COMPLEX" in name else 0)).astype(dtype)
    tensor = numpy_helper.from_array(numbers) if raw else helper.make_tensor("t", code, (3, 5), numbers)
    document = document_of(schemas, tensor.SerializeToString(), "onnx.TensorProto")

    def by_onnx():
        return numpy_helper.to_array(onnx.TensorProto.FromString(document.buffer.read()))

    def same(ours, theirs):
        return (ours.dtype, ours.shape, ours.tobytes()) == (theirs.dtype, theirs.shape, theirs.tobytes())

    expected = by_onnx().copy()
    assert same(read(array_of(document.root)), expected.astype("f4") if name == "BFLOAT16" else expected)
    assert not faults(document)
    for position in (0, 5, 14):
        put(document, position, "1")
        expected.flat[position] = 1
    assert same(by_onnx(), expected)
    document.edit(set_all(array_of(document.root), convert(widened(expected.T[:3]), dtype.name)))
    assert by_onnx().astype(complex).tobytes() == expected.T[:3].astype(complex).tobytes()


def test_a_real_onnx_tensor_and_model(cli, schemas, tmp_path):
    path = corpus("onnx_tensor_maxpool1d.pb")
    cli("array", path, "--schema", ONNX_SCHEMA, "--type", "onnx.TensorProto", "--export", tmp_path / "t.npy")
    assert np.array_equal(np.load(tmp_path / "t.npy"), numpy_helper.to_array(onnx.load_tensor(path)))
    data = corpus("onnx_resnet50_light.onnx").read_bytes()
    document = document_of(schemas, data, "onnx.ModelProto")
    found = {path_of(node): node for node in arrays_in(document.root) if node}
    for number, tensor in enumerate(onnx.ModelProto.FromString(data).graph.initializer):
        assert np.array_equal(
            read(array_of(found[f"graph.initializer[{number}]"])), numpy_helper.to_array(tensor)
        )
    assert not faults(document)


_RUNS = st.lists(st.tuples(st.booleans(), st.lists(st.integers(-(2**31), 2**31 - 1), max_size=5)), max_size=5)


@given(_RUNS, st.data())
def test_a_list_in_any_mix_of_runs_agrees_with_protobuf(catalog, runs, data):
    def zigzag(number):
        return encode_varint(number << 1 ^ number >> 63, width=5 if number % 3 else 0)

    encoded = encode_field(19 << 3, b"\x02")
    for packed, values in runs:
        fields = [encode_field(19 << 3, zigzag(value)) for value in values]
        encoded += encode_field(19 << 3 | 2, b"".join(map(zigzag, values))) if packed else b"".join(fields)
        encoded += b"\x28\x81\x00"
    document = document_of(catalog, encoded)

    def by_protobuf():
        return list(document.type.message_class.FromString(document.buffer.read()).numbers)

    expected = by_protobuf()
    assert read(array_of(document.root.get("numbers"))).tolist() == expected
    position = data.draw(st.integers(0, len(expected) - 1))
    put(document, position, "-77", lambda root: root.get("numbers"))
    expected[position] = -77
    assert by_protobuf() == expected
    other = data.draw(st.lists(st.integers(-9, 9), max_size=6))
    document.edit(set_all(array_of(document.root.get("numbers")), np.int32(other)))
    assert by_protobuf() == other
    assert document.buffer.read().count(b"\x28\x81\x00") >= len(runs)


def test_long_runs_and_an_unfinished_end(catalog):
    message = catalog.find("test.Everything").message_class(numbers=range(-400_000, 400_000))
    document = document_of(catalog, message.SerializeToString() + encode_field(20 << 3 | 2, bytes(9)))
    assert np.array_equal(read(array_of(document.root.get("numbers"))), np.arange(-400_000, 400_000))
    assert read(array_of(document.root.get("weights"))).tolist() == [0, 0]


@pytest.mark.parametrize(("datatype", "old"), [(b"FP16", 1), (b"BF16", 2**-7)])
def test_an_edit_changes_only_its_own_bytes(schemas, datatype, old):
    halves = np.uint16([0x7F81, 0x8000, 0x3C00, 0xFFFF]).tobytes()
    before = b"\x18\x84\x00\x12\x04" + datatype + b"\xf8\x07\x01\x22\x8a\x00\x4a\x08" + halves
    document = document_of(schemas, before, XLLM)
    put(document, 2, "-2")
    assert document.buffer.read() == before.replace(b"\x00\x3c", b"\x00\xc0")
    numbers = read(array_of(document.root))
    numbers[2] = old
    document.edit(set_all(array_of(document.root), numbers))
    assert document.buffer.read() == before


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("dtype: 1", [0] * 6),
        ("dtype: 1 float_val: [1, 2]", [1, 2, 2, 2, 2, 2]),
        ("dtype: 19 half_val: 15360", [1] * 6),
        ("dtype: 14 half_val: [16256, 49152]", [1, -2, -2, -2, -2, -2]),
        ("dtype: 6 int_val: -3", [-3] * 6),
        ("dtype: 8 scomplex_val: [1, 2]", [1 + 2j] * 6),
        ('dtype: 4 tensor_content: "abcdef"', list(b"abcdef")),
    ],
)
@pytest.mark.parametrize("position", [0, 1, 3, 5])
def test_tensorflow_in_a_genc_value_with_no_schema(schemas, values, expected, position):
    tensor = from_text(
        schemas, TENSORFLOW, f"tensor_shape {{ dim {{ size: 2 }} dim {{ size: 3 }} }} {values}"
    )
    held = {"type_url": "type.googleapis.com/tensorflow.TensorProto", "value": tensor.buffer.read()}
    value = builtin_type(GENC_VALUE).message_class(tensor=held).SerializeToString()
    for document in (tensor, document_of(Catalog(), value, GENC_VALUE)):
        assert read(array_of(array_near(document.root))).tolist() == [expected[:3], expected[3:]]
        put(document, position, "9", array_near)
        edited = [*expected[:position], 9, *expected[position + 1 :]]
        assert read(array_of(array_near(document.root))).ravel().tolist() == edited
        assert not faults(document)
    assert document.root.get("tensor").get("value").body.read() == tensor.buffer.read()


def test_a_large_constant(schemas):
    document = from_text(schemas, TENSORFLOW, "dtype: 1 tensor_shape { dim { size: 5000 } } float_val: 2")
    put(document, 4000, "3")
    assert list(document.type.message_class.FromString(document.buffer.read()).float_val) == [2] * 4000 + [
        3,
        2,
    ]
    huge = from_text(schemas, TENSORFLOW, "dtype: 1 tensor_shape { dim { size: 99999999999 } }")
    with pytest.raises(StudioError, match="the limit is"):
        read(array_of(huge.root))


@pytest.mark.parametrize(
    ("type_name", "text", "path", "problem"),
    [
        (XLLM, 'datatype: "FP32" shape: [2, 2] contents { fp32_contents: [1, 2, 3] }', "", "needs 4 float32"),
        (XLLM, 'datatype: "BF16" contents { bytes_contents: "ab" }', "", "positive sizes"),
        (
            "xllm.proto.EmbeddingResponse",
            'data {} data { mm_embeddings { metadata { key: "k" value { datatype: "FP16" shape: 1 '
            'contents { bytes_contents: "abcd" } } } } }',
            'data[1].mm_embeddings[0].metadata["k"]',
            "needs 1 float16 element in 2 bytes, but bytes_contents has 4",
        ),
        (
            "my.tensorflow.Graph",
            'constants { key: "a" value { dtype: 3 int_val: [1, 2] } }',
            'constants["a"]',
            "int_val has 2",
        ),
        (TENSORFLOW, "dtype: 3 int_val: 1 tensor_shape { unknown_rank: true }", "", "unknown size"),
        (
            "onnx.ModelProto",
            'graph { node { attribute { t { dims: [2, 2] data_type: 8 string_data: "a" } } } }',
            "graph.node[0].attribute[0].t",
            "needs 4 string elements",
        ),
    ],
)
def test_a_shape_that_contradicts_the_data_is_a_problem(schemas, type_name, text, path, problem):
    document = from_text(schemas, type_name, text)
    (found,) = faults(document)
    assert found.path == path
    assert problem in found.text
    if found.repairs:
        (repair,) = found.repairs.values()
        document.edit(repair())
        assert not faults(document)


def test_tensors_whose_numbers_are_elsewhere_are_no_problem(schemas):
    for type_name, text in (
        ("onnx.TensorProto", "dims: 9 data_type: 1 data_location: EXTERNAL"),
        (XLLM, 'datatype: "FP32" shape: 9 parameters { key: "is_binary" value { bool_param: true } }'),
    ):
        document = from_text(schemas, type_name, text)
        assert not faults(document)
        with pytest.raises(StudioError, match="The numbers"):
            array_of(document.root)


def test_info_finds_a_faulty_tensor_in_a_genc_value(cli, blob, schemas):
    tensor = from_text(schemas, TENSORFLOW, 'dtype: 1 tensor_content: "abcdefgh"').buffer.read()
    held = {"type_url": "type.googleapis.com/tensorflow.TensorProto", "value": tensor}
    value = builtin_type(GENC_VALUE).message_class(struct={"element": [{"tensor": held}]})
    (problem,) = json.loads(cli("info", blob(value.SerializeToString()), "--type", GENC_VALUE, "--json")[1])[
        "problems"
    ]
    assert problem["path"] == "struct.element[0].tensor.value"


def test_npy_in_and_out_of_a_text_file(cli, blob, tmp_path):
    text = (
        '# weights\ndatatype: "FP32"\nshape: [2, 2]\ncontents {\n  fp32_contents: [1, 2.0, 3, 4]  # kept\n}\n'
    )
    file, npy = (blob(text.encode(), "t.txtpb"), "--type", XLLM), tmp_path / "n.npy"
    np.save(npy, np.array([9, 4], ">i8"))
    assert cli("array", *file, "--slice", ":,1", "--import", npy)[0] == 0
    assert file[0].read_text() == text.replace("2.0", "9")
    np.save(npy, np.asfortranarray(np.arange(6.0).reshape(2, 3)))
    assert "the slice [2]" in cli("array", *file, "--slice", "0", "--import", npy)[2]
    assert cli("array", *file, "--import", npy)[0] == 0
    assert cli("array", *file, "--slice", "..., ::-2", "--export", npy)[0] == 0
    assert np.load(npy).tolist() == [[2, 0], [5, 3]]
    assert "mean:     2.5\n" in cli("array", *file)[1]


def test_bytes_given_a_dtype_and_shape(cli, blob, tmp_path):
    file, npy = (blob("22 08 803f 0040 c07f 80ff"), "4", "--no-schema"), tmp_path / "n.npy"
    assert cli("array", *file, "--dtype", "bfloat16", "--shape", "2x-1", "--export", npy)[0] == 0
    assert np.array_equal(np.load(npy), np.float32([[1, 2], [np.nan, -np.inf]]), equal_nan=True)
    assert (
        "needs 3 float32 elements in 12 bytes" in cli("array", *file, "--dtype", "float32", "--shape", "3")[2]
    )
    for content, reason in (
        (np.array([1e6]), "does not fit float16"),
        (np.array([1j]), "complex"),
        (np.array(["1"]), "not a type of number"),
        (np.array([{}]), "cannot be read as numbers"),
    ):
        np.save(npy, content)
        assert reason in cli("array", *file, "--dtype", "float16", "--import", npy)[2]
    np.save(npy, np.array([1.0, -2.0]))
    assert "--dtype" in cli("array", *file, "--import", npy)[2]
    assert "not a .npy file" in cli("array", *file, "--dtype", "float16", "--import", file[0])[2]
    cli("array", *file, "--dtype", "float16", "--import", npy)
    assert file[0].read_bytes().hex(" ") == "22 04 00 3c 00 c0"


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float8_e4m3fn", "int8", "int4"])
def test_every_small_value_reads_back_from_its_text(dtype):
    size = dtype_named(dtype).itemsize
    for element in (
        np.arange(0, 16 if dtype == "int4" else 256**size, 1 if size == 1 else 37)
        .astype(f"u{size}")
        .view(dtype)
    ):
        if (text := element_text(element)) != "nan":
            assert parse_element(text, dtype).tobytes() == element.tobytes()


@pytest.mark.parametrize(
    ("text", "dtype"),
    [
        ("300", "uint8"),
        ("1.5", "int32"),
        ("-1", "uint64"),
        ("1e5", "float16"),
        ("1e-9", "float16"),
        ("2", "bool"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(text, dtype):
    with pytest.raises(StudioError):
        parse_element(text, dtype)


@pytest.mark.parametrize(
    "text", ["", "1", "-1, ::2", "..., 3", "[::-1, 1:, 4:0:-3]", "0, 0, 0", "5:", "-9::-1"]
)
def test_slices_agree_with_numpy(text):
    numbers = np.arange(60).reshape(3, 4, 5)
    part = parse_slice(text, numbers.shape)
    expected = eval(f"numbers[{text.strip('[]') or '...'}]")
    assert np.array_equal(part.of(numbers), expected)
    assert [part.position_in_whole(n) for n in range(part.size)] == expected.ravel().tolist()


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "float64"])
def test_summaries_agree_with_numpy(dtype):
    numbers = np.random.default_rng(1).normal(100, 3, 300_001).astype(dtype_named(dtype))
    numbers[[5, 200_000, 7, 8, 9]] = np.nan, np.nan, np.inf, -np.inf, 0
    exact = numbers.astype("f8")
    finite = exact[np.isfinite(exact)]
    found = finish(summaries.statistics(numbers))
    assert found[:6] == (300_001, 2, 2, 1, 0, finite.max())
    assert (found.mean, found.deviation) == pytest.approx((finite.mean(), finite.std()))
    edges, counts = finish(summaries.histogram(numbers, found))
    assert counts.tolist() == np.histogram(finite, edges)[0].tolist()
    assert counts.sum() == len(finite)
    assert finish(summaries.envelope(numbers, 1000))[[0, -1]].tolist() == [
        [0, exact[10:1000].max()],
        [exact[-1], exact[-1]],
    ]
    means = finish(summaries.block_means(numbers[100:135].reshape(5, 7), 2, 3))
    assert means[[0, 2], [0, 2]] == pytest.approx([exact[100:135].reshape(5, 7)[:2, :3].mean(), exact[134]])


@pytest.mark.parametrize(
    "numbers",
    [[], [np.nan], [7], [-1.7e308, 1.7e308], [5e-324, 0], [True, False], [2**63 - 1, -(2**63)], [3 + 4j]],
)
def test_summaries_of_extreme_values(numbers):
    numbers = np.array(numbers)
    found = finish(summaries.statistics(numbers))
    assert found.mean is None or np.isfinite([found.mean, found.deviation]).all()
    assert finish(summaries.histogram(numbers, found))[1].sum() == np.isfinite(numbers).sum()


def test_the_tensors_of_a_stream_are_listed_and_checked(cli, blob):
    lines = [
        {"name": f"t{n}", "datatype": "INT32", "shape": [n], "contents": {"intContents": [1]}} for n in (1, 2)
    ]
    file = (blob("\n".join(map(json.dumps, lines)).encode(), "t.jsonl"), "--type", XLLM)
    assert cli("array", *file)[1] == "[0]: t1: int32 [1]\n[1]: t2: int32 [2]\n"
    assert [problem["path"] for problem in json.loads(cli("info", *file, "--json")[1])["problems"]] == ["[1]"]
    assert "needs 2 int32 elements" in cli("array", *file, "[1]")[2]
