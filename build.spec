# The frozen app, as one folder: `make app` builds it into dist/genc-studio.
from PyInstaller.utils.hooks import collect_data_files, collect_submodules

analysis = Analysis(
    ["genc_studio/__main__.py"],
    pathex=[SPECPATH],
    datas=[
        ("resources", "resources"),
        ("proto", "proto"),
        *collect_data_files("grpc_tools", includes=["**/*.proto"]),
        *collect_data_files("py3langid"),
    ],
    # Commands, well-known types and the hub's client are imported by name.
    hiddenimports=[
        *collect_submodules("genc_studio"),
        *collect_submodules("google.protobuf", lambda name: name.endswith(("_pb2", "compiler"))),
        *collect_submodules("huggingface_hub", lambda name: ".cli" not in name and ".inference" not in name),
        *collect_submodules("xllamacpp"),
        *collect_submodules("keyring.backends"),
        "grpc_tools.grpc_version",
    ],
    excludes=["IPython", "hypothesis", "mypy", "onnx", "pytest", "setuptools", "tkinter", "torch"],
)
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="genc-studio", upx=False)
COLLECT(program, analysis.binaries, analysis.datas, name="genc-studio", upx=False)
