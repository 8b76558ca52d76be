"""An .app in a .dmg."""

import platform
import shutil
from pathlib import Path
from typing import Any

from genc_studio import __version__
from tools.installers.notices import NOTICES, notices
from tools.installers.product import (
    DIST,
    FILE_TYPES,
    NAME,
    ROOT,
    TITLE,
    WORK,
    FileType,
    emptied,
    put,
    require,
    run,
    self_test,
)

APP = DIST / f"{TITLE}.app"
IDENTIFIER = "app.genc-studio"


def check_tools() -> None:
    require("codesign", "ditto", "hdiutil", advice="Run: xcode-select --install")


def info() -> dict[str, Any]:
    """What Info.plist has beyond PyInstaller's defaults. Finder sends the files as events, not arguments."""
    return {
        "CFBundleShortVersionString": __version__,
        "CFBundleVersion": __version__,
        "LSApplicationCategoryType": "public.app-category.developer-tools",
        "NSPrincipalClass": "NSApplication",
        "CFBundleDocumentTypes": [
            *(_opens(kind.title, "Default", _uti(kind)) for kind in FILE_TYPES if kind.endings),
            # A protobuf file may have any name, so any file can be dropped on the icon or sent by Open With.
            _opens("Any file", "Alternate", "public.data"),
        ],
        "UTImportedTypeDeclarations": [
            {
                "UTTypeIdentifier": _uti(kind),
                "UTTypeDescription": kind.title,
                "UTTypeConformsTo": ["public.plain-text" if kind.is_text else "public.data"],
                "UTTypeTagSpecification": {
                    "public.filename-extension": list(kind.endings),
                    "public.mime-type": list(kind.mime_types),
                },
            }
            for kind in FILE_TYPES
            if kind.endings
        ],
    }


def _uti(kind: FileType) -> str:
    return f"{IDENTIFIER}.{kind.id}"


def _opens(title: str, rank: str, uti: str) -> dict[str, Any]:
    return {
        "CFBundleTypeName": title,
        "CFBundleTypeRole": "Editor",
        "LSHandlerRank": rank,
        "LSItemContentTypes": [uti],
    }


def pack() -> list[Path]:
    put(APP / "Contents/Resources" / NOTICES, notices())
    shutil.copy(ROOT / "LICENSE", APP / "Contents/Resources")
    # Adding files has broken the seal. Apple silicon runs nothing without one, even an anonymous one.
    run("codesign", "--force", "--sign", "-", APP)
    run("codesign", "--verify", "--deep", "--strict", APP)
    self_test(APP / "Contents/MacOS" / NAME)
    volume = emptied(WORK / "dmg")
    run("ditto", APP, volume / APP.name)
    (volume / "Applications").symlink_to("/Applications")
    image = DIST / f"{NAME}-{__version__}-macos-{platform.machine()}.dmg"
    run("hdiutil", "create", "-ov", "-format", "ULMO", "-volname", TITLE, "-srcfolder", volume, image)
    return [image]
