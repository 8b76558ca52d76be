"""A small job for each library that has native code or data files, which a build can lose."""

import sys
import tempfile
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from genc_studio.cli.self_test.expectations import expect

# An ONNX graph of one node: y = Neg(x).
_NEGATION = "08083a260a0b0a017812017922034e65671201675a090a017812040a02080162090a017912040a02080142040a00100d"


def _protobuf() -> None:
    from google.protobuf.internal import api_implementation

    # Without its native parser, protobuf quietly uses a slow one.
    expect(api_implementation.Type(), "upb")


def _numpy() -> None:
    import numpy as np

    expect(np.linalg.inv(np.diag([2.0, 4.0])).tolist(), [[0.5, 0], [0, 0.25]])


def _ml_dtypes() -> None:
    import ml_dtypes

    expect(float(ml_dtypes.bfloat16(257)), 256)


def _zstandard() -> None:
    import zstandard

    expect(zstandard.decompress(zstandard.compress(b"studio")), b"studio")


def _crc32c() -> None:
    import google_crc32c

    expect((google_crc32c.implementation, google_crc32c.extend(0, b"123456789")), ("c", 0xE3069283))


def _re2() -> None:
    from genc_studio.patterns import compile_re2

    expect(compile_re2(r"\d+").findall("a1b22"), ["1", "22"])


def _graph_layout() -> None:
    from genc_studio.runtime.authoring.flow_layout import place

    centres = place([(10, 10), (10, 10)], {(0, 1): 5}).centres
    expect(centres[0] < centres[1], True)


def _language_model() -> None:
    from genc_studio.inference.language import detect_language

    expect(detect_language("Der Himmel ist heute blau, und die Sonne scheint über der Stadt.").code, "de")


def _tokenizers() -> None:
    from tokenizers import Tokenizer, models

    tokenizer = Tokenizer(models.WordPiece({"[UNK]": 0, "sky": 1, "##line": 2}, unk_token="[UNK]"))
    expect(list(tokenizer.compile().encode("skyline").ids), [1, 2])


def _onnx_runtime() -> None:
    import numpy as np

    from genc_studio.inference.onnx_session import onnx_session

    session = onnx_session(bytes.fromhex(_NEGATION))
    expect(session.run(None, {"x": np.float32([2])})[0].tolist(), [-2])  # type: ignore[arg-type]


def _llama_cpp() -> None:
    import xllamacpp

    expect("CPU" in [device["name"] for device in xllamacpp.get_device_info()], True)


def _downloader() -> None:
    from huggingface_hub import hf_hub_download  # noqa: F401
    from huggingface_hub.utils._runtime import is_xet_available

    if is_xet_available():
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "file")).write_bytes(b"studio")
            expect(import_module("hf_xet").hash_files([str(file)])[0].file_size, 6)


def _tls() -> None:
    import httpx2

    # Making a client loads OpenSSL, and the code that finds the system's certificates.
    httpx2.Client(trust_env=False).close()


def _keyring() -> None:
    from importlib.metadata import entry_points

    # Loaded but not asked, since the system's keyring may put up a prompt.
    backends = {entry.name: entry.load() for entry in entry_points(group="keyring.backends")}
    expect({"SecretService", "Windows", "macOS"} - set(backends), set())
    # A backend hides that its library is missing.
    system = {"win32": "win32ctypes.pywin32.win32cred", "darwin": "keyring.backends.macOS.api"}
    import_module(system.get(sys.platform, "secretstorage"))


def _pygments() -> None:
    from pygments.lexers import get_lexer_for_mimetype
    from pygments.styles import get_style_by_name

    expect(get_lexer_for_mimetype("application/json").name, "JSON")
    get_style_by_name("friendly")


CHECKS: dict[str, Callable[[], None]] = {
    "protobuf": _protobuf,
    "NumPy": _numpy,
    "ml_dtypes": _ml_dtypes,
    "zstandard": _zstandard,
    "crc32c": _crc32c,
    "RE2": _re2,
    "fast-sugiyama": _graph_layout,
    "py3langid": _language_model,
    "tokenizers": _tokenizers,
    "ONNX Runtime": _onnx_runtime,
    "llama.cpp": _llama_cpp,
    "the model downloader": _downloader,
    "TLS": _tls,
    "keyring": _keyring,
    "Pygments": _pygments,
}
