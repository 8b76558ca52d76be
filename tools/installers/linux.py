"""A .deb and a portable .tar.gz."""

import os
import platform
import re
import shutil
import subprocess
import tarfile
from email.utils import formatdate
from pathlib import Path

from genc_studio import __version__
from tools.installers.freedesktop import compressed, write_share
from tools.installers.notices import NOTICES, notices, section
from tools.installers.product import (
    DIST,
    FROZEN,
    NAME,
    RECIPES,
    ROOT,
    TITLE,
    WORK,
    emptied,
    put,
    require,
    run,
    self_test,
)

# What a desktop often lacks, or has under another name. The .deb depends on these, and the archive holds them.
_CARRIED = (
    "libbz2.",
    "libffi.",
    "libgomp.",
    *(f"libxcb-{name}." for name in ("cursor", "icccm", "image", "keysyms", "render-util", "util")),
)
# Debian asks for its own release of these, though Qt's wheels were built against older ones.
_OVERSTATED = re.compile(r"(libx11-xcb1|libzstd1) \(.*?\)")


def check_tools() -> None:
    require("dpkg-shlibdeps", "patchelf", advice="On Debian or Ubuntu: sudo apt install dpkg-dev patchelf")


def pack() -> list[Path]:
    # Python's libraries would search the folder that it was built for, which on another machine may be anyone's.
    run("patchelf", "--remove-rpath", *FROZEN.glob("_internal/libpython*"), *FROZEN.rglob("lib-dynload/*.so"))
    text = notices()
    return [_deb(text), _archive(text)]


def _deb(notice_text: str) -> Path:
    # dpkg-shlibdeps expects the layout of a source package.
    source = emptied(WORK / "deb")
    root = source / "debian" / NAME
    app, documents = root / "usr/lib" / NAME, root / "usr/share/doc" / NAME
    _copy_app(app)
    # Not under share/doc, which small systems leave out.
    put(app / NOTICES, notice_text)
    (root / "usr/bin").mkdir()
    (root / "usr/bin" / NAME).symlink_to(f"../lib/{NAME}/{NAME}")
    write_share(root / "usr/share")
    self_test(root / "usr/bin" / NAME)

    maintainer = os.environ.get("DEBEMAIL", f"{TITLE} <packages@genc-studio.invalid>")
    changes = f"{NAME} ({__version__}) stable; urgency=medium\n\n  * See NEWS.gz.\n\n"
    put(documents / "changelog.gz", compressed(f"{changes} -- {maintainer}  {formatdate(localtime=True)}\n"))
    put(documents / "NEWS.gz", compressed((ROOT / "CHANGELOG.md").read_text("utf-8")))
    put(documents / "copyright", (RECIPES / "linux/copyright").read_bytes())
    put(root / "usr/share/lintian/overrides" / NAME, (RECIPES / "linux/lintian-overrides").read_bytes())

    files = sorted(path for path in root.rglob("*") if path.is_file() and not path.is_symlink())
    put(root / "DEBIAN/md5sums", _output("md5sum", *(path.relative_to(root) for path in files), folder=root))
    put(source / "debian/control", f"Source: {NAME}\n\nPackage: {NAME}\nArchitecture: any\n")
    needs = _output(
        "dpkg-shlibdeps", "-O", "--warnings=0", f"-l{app}/_internal", *_native_code(app), folder=source
    )
    architecture = _output("dpkg", "--print-architecture").strip()
    control = (
        (RECIPES / "linux/control")
        .read_text("utf-8")
        .format(
            version=__version__,
            architecture=architecture,
            maintainer=maintainer,
            size=sum(path.stat().st_size // 1024 + 1 for path in files),
            libraries=_OVERSTATED.sub(r"\1", needs.strip().removeprefix("shlibs:Depends=")),
        )
    )
    put(root / "DEBIAN/control", control)
    package = DIST / f"{NAME}_{__version__}_{architecture}.deb"
    run("dpkg-deb", "--root-owner-group", "-Zxz", "--build", root, package)
    return package


def _archive(notice_text: str) -> Path:
    app = emptied(WORK / "portable") / f"{NAME}-{__version__}"
    _copy_app(app)
    put(app / NOTICES, notice_text + _carry_libraries(app))
    shutil.copy(ROOT / "LICENSE", app)
    put(app / "register.sh", (RECIPES / "linux/register.sh").read_bytes()).chmod(0o755)
    write_share(app / "share")
    self_test(app / NAME)
    archive = DIST / f"{app.name}-linux-{platform.machine()}.tar.gz"
    with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
        tar.add(app, app.name, filter=_ownerless)
    return archive


def _ownerless(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    return entry


def _copy_app(target: Path) -> None:
    shutil.copytree(FROZEN, target, symlinks=True)
    for path in target.rglob("*"):
        if not path.is_symlink():
            path.chmod(0o755 if path.is_dir() or path == target / NAME else 0o644)


def _native_code(app: Path) -> list[Path]:
    """Without the GTK theme, which Qt skips where there is no GTK."""
    libraries = (path for path in app.rglob("*.so*") if not path.is_symlink() and "gtk" not in path.name)
    return [app / NAME, *libraries]


def _carry_libraries(app: Path) -> str:
    """Copies them from this system, and gives their notices."""
    listed = subprocess.run(["ldd", *_native_code(app)], capture_output=True, text=True).stdout
    paths = {Path(word) for word in listed.split() if word.startswith(("/lib", "/usr/lib"))}
    sections = {}
    for library in sorted(path for path in paths if path.name.startswith(_CARRIED)):
        shutil.copy(library, app / "_internal")
        package = _output("dpkg-query", "--search", f"*/{library.parent.name}/{library.name}").partition(
            ": "
        )[0]
        title = _output("dpkg-query", "--show", "-f", "${source:Package} ${source:Version}", package)
        terms = Path("/usr/share/doc", package.partition(":")[0], "copyright").read_text("utf-8")
        system = platform.freedesktop_os_release()["PRETTY_NAME"]
        sections[title] = section(title, f"{library.name}, from {system}, which has its source.", terms)
    return "".join(sections.values())


def _output(*command: str | Path, folder: Path | None = None) -> str:
    return subprocess.check_output(command, cwd=folder, text=True)
