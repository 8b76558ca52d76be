"""An NSIS installer."""

import os
import shutil
from pathlib import Path
from typing import Any

from genc_studio import __version__
from tools.installers import icons
from tools.installers.notices import NOTICES, notices
from tools.installers.product import (
    DIST,
    FILE_TYPES,
    FROZEN,
    NAME,
    RECIPES,
    ROOT,
    TITLE,
    WORK,
    put,
    require,
    run,
    self_test,
)


def check_tools() -> None:
    # NSIS does not put itself on the path.
    os.environ["PATH"] += os.pathsep + os.path.expandvars(r"%ProgramFiles(x86)%\NSIS")
    require("makensis", advice="Install NSIS 3.")


def version_resource() -> Any:
    """Explorer names a program by this, as in Open With."""
    from PyInstaller.utils.win32 import versioninfo as info

    numbers = (*map(int, __version__.split(".")[:3]), 0)
    texts = {"FileDescription": TITLE, "ProductName": TITLE, "ProductVersion": __version__}
    # US English, in Unicode.
    table = info.StringTable("040904B0", [info.StringStruct(*each) for each in texts.items()])
    language = info.VarFileInfo([info.VarStruct("Translation", [0x0409, 0x04B0])])
    return info.VSVersionInfo(info.FixedFileInfo(numbers, numbers), [info.StringFileInfo([table]), language])


def pack() -> list[Path]:
    put(FROZEN / NOTICES, notices())
    shutil.copy(ROOT / "LICENSE", FROZEN / "LICENSE.txt")
    for program in (NAME, TITLE):
        self_test(FROZEN / f"{program}.exe")
    installer = DIST / f"{NAME}-{__version__}-windows-x64-setup.exe"
    compile_installer(FROZEN, installer, WORK)
    return [installer]


def compile_installer(app: Path, installer: Path, work: Path) -> None:
    lines = ["!macro EachType ACTION"]
    for kind in FILE_TYPES:
        for ending in (*kind.endings, *kind.shared_endings):
            lines += [
                f'!insertmacro ${{ACTION}} {kind.id} "{kind.title}" .{ending} {int(ending in kind.endings)}'
            ]
    defined = {
        "VERSION": __version__,
        "APP": app,
        "INSTALLER": installer,
        "ICON": icons.write_ico(work),
        "FILE_TYPES": put(work / "file_types.nsh", "\n".join([*lines, "!macroend\n"])),
    }
    options = [f"-D{name}={value}" for name, value in defined.items()]
    run("makensis", "-V2", "-WX", *options, RECIPES / "windows" / "installer.nsi")
