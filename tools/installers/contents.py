"""What goes into the frozen app, and what stays out."""

import json
import re
import subprocess
import sys
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

from tools.installers.notices import ORIGINS
from tools.installers.product import NAME, PROJECT, put

# Users' plugins may import any of the standard library but these. Some need libraries under the GPL. A lock of
# multiprocessing, which tqdm takes if it can, starts a helper on macOS that needs a plain Python.
_UNWANTED_STANDARD = """
    _crypt _curses _curses_panel _dbm _gdbm _tkinter antigravity crypt curses distutils ensurepip idlelib
    lib2to3 multiprocessing.synchronize nis ossaudiodev pydoc_data readline spwd test this tkinter turtle
    turtledemo venv
""".split()  # noqa: SIM905
# What dependencies bring for work that Studio never asks of them.
_UNWANTED_PARTS = """
    PySide6.QtDBus PySide6.QtTest PySide6.QtUiTools _distutils_hack huggingface_hub.cli numpy.f2py
    pkg_resources pyqtgraph.examples pyqtgraph.opengl setuptools zstandard._cffi zstandard.backend_cffi
""".split()  # noqa: SIM905
_UNWANTED_FILES = re.compile(
    r"""
    PySide6/(Qt/)?translations/
    | /plugins/(egldeviceintegrations|generic|networkinformation|tls)/
    | /plugins/platforms/(lib)?q(direct2d|eglfs|linuxfb|minimal|vkkhrdisplay|vnc)
    | /plugins/imageformats/(lib)?q(icns|pdf|tga|wbmp)
    | /plugins/wayland-shell-integration/lib(?!xdg-shell)
    | /plugins/wayland-graphics-integration-client/lib(?!qt-plugin-wayland-egl)
    | (?i:virtualkeyboard)
    | (^|/)(lib)?Qt6?(EglF[Ss]|Pdf|Qml|Quick|WlShell)
    | opengl32sw\.dll
    # Windows has its own.
    | (^|/)(api-ms-win-|ucrtbase\.dll)
    # Libraries ask only for each other's versions and entry points.
    | \.dist-info/(?!METADATA$|entry_points\.txt$)
    | ^pyqtgraph/icons/peegee/
    """,
    re.VERBOSE,
)
# These import their modules before every command. frozen_start.py does what Studio needs of the first.
_SLOW_HOOKS = (
    "pyi_rth_pyside6",
    "pyi_rth_inspect",
    "pyi_rth_multiprocessing",
    "pyi_rth_pyqtgraph_multiprocess",
)


def dependencies() -> set[str]:
    found: set[str] = set()
    waiting = list(PROJECT["dependencies"])
    for requirement in map(Requirement, waiting):
        name = canonicalize_name(requirement.name)
        if name not in found and (not requirement.marker or requirement.marker.evaluate({"extra": ""})):
            found.add(name)
            waiting += metadata.requires(name) or []
    return found - {"setuptools"}


def data_files() -> list[tuple[str, str]]:
    return [
        ("resources", "resources"),
        ("proto", "proto"),
        *collect_data_files("grpc_tools", includes=["**/*.proto"]),
        *collect_data_files("py3langid"),
        # This also names each dependency to notices.py, which cannot tell whose a compiled module is.
        *(folder for name in sorted(dependencies()) for folder in copy_metadata(name)),
    ]


def imported_by_name() -> list[str]:
    standard = [n for n in sorted(sys.stdlib_module_names) if n not in _UNWANTED_STANDARD and find_spec(n)]
    packages = [name for name in standard if getattr(find_spec(name), "submodule_search_locations", None)]
    return [
        *standard,
        *(module for name in packages for module in collect_submodules(name, _is_for_importing, "ignore")),
        *collect_submodules("genc_studio", _is_for_importing),
        *collect_submodules("google.protobuf", lambda name: name.endswith(("_pb2", "compiler"))),
        *collect_submodules("huggingface_hub", lambda name: ".cli" not in name and ".inference" not in name),
        *collect_submodules("xllamacpp"),
        "grpc_tools.grpc_version",
        "hf_xet",
        "PySide6.QtNetwork",
        # pyqtgraph imports these, even with OpenGL off.
        "PySide6.QtOpenGL",
        "PySide6.QtOpenGLWidgets",
    ]


def _is_for_importing(module: str) -> bool:
    return not {"test", "__main__"} & set(module.split("."))


def unwanted_modules() -> list[str]:
    """With all that Studio does not depend on, so that a build is the same whatever else is installed."""
    wanted = {NAME, *dependencies()}
    strangers = [
        module
        for module, owners in metadata.packages_distributions().items()
        if module.isidentifier() and not wanted & set(map(canonicalize_name, owners))
    ]
    return [*_UNWANTED_STANDARD, *_UNWANTED_PARTS, *strangers]


def prune(analysis: Any) -> None:
    if sys.platform == "linux":
        # The system's own copies match its drivers, fonts and certificates, and get its security updates.
        analysis.exclude_system_libraries()
    analysis.scripts = [entry for entry in analysis.scripts if entry[0] not in _SLOW_HOOKS]
    analysis.binaries, analysis.datas = (
        [entry for entry in entries if not _UNWANTED_FILES.search(Path(entry[0]).as_posix())]
        for entries in (analysis.binaries, analysis.datas)
    )


def record_origins(analysis: Any) -> None:
    entries = [*analysis.pure, *analysis.scripts, *analysis.binaries, *analysis.datas]
    # A link or a namespace package has no file of its own.
    sources = {source for _, source, kind in entries if kind != "SYMLINK" and source not in (None, "-")}
    put(ORIGINS, json.dumps(sorted(sources)))


def strip(folder: Path) -> None:
    """Debugging information is a third of the app. `strip` damages what auditwheel has put in *.libs."""
    for library in folder.rglob("*.so*"):
        if library.is_file() and not library.is_symlink() and library.parent.suffix != ".libs":
            sections = subprocess.run(["objdump", "-h", library], capture_output=True).stdout
            if b".debug_info" in sections:
                subprocess.run(["strip", "--strip-unneeded", library], check=True)
