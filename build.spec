# The frozen app, as one folder. `make app` builds it into dist/, and `make installer` packs it.
import sys
from pathlib import Path

sys.path.insert(0, SPECPATH)
from tools.installers import contents, icons, macos, windows
from tools.installers.product import NAME, TITLE

analysis = Analysis(
    ["genc_studio/__main__.py"],
    pathex=[SPECPATH],
    datas=contents.data_files(),
    hiddenimports=contents.imported_by_name(),
    excludes=contents.unwanted_modules(),
    hookspath=["packaging/hooks"],
    runtime_hooks=["packaging/frozen_start.py"],
    # Plain files import as fast as in a pip install. Elsewhere, a virus scanner would look at each one.
    noarchive=sys.platform == "linux",
)
contents.prune(analysis)
contents.record_origins(analysis)
modules = PYZ(analysis.pure)


def program(name, **options):
    return EXE(modules, analysis.scripts, name=name, exclude_binaries=True, upx=False, **options)


if sys.platform == "win32":
    # A Windows program either has a console or has none, so there is one of each.
    details = {"icon": str(icons.write_ico(Path(workpath))), "version": windows.version_resource()}
    programs = [program(NAME, **details), program(TITLE, console=False, **details)]
else:
    programs = [program(NAME, console=sys.platform != "darwin")]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name=NAME, upx=False)

if sys.platform == "linux":
    contents.strip(Path(folder.name))
elif sys.platform == "darwin":
    icon = str(icons.write_icns(Path(workpath)))
    BUNDLE(folder, name=macos.APP.name, icon=icon, bundle_identifier=macos.IDENTIFIER, info_plist=macos.info())
