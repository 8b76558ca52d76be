"""What a Linux desktop and its shells read from share/: the launcher, file types, icons and help."""

import gzip
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from genc_studio import __version__
from genc_studio.cli.completion import script_for
from genc_studio.cli.main import COMMANDS, parser_for
from genc_studio.locations import ICON
from tools.installers import icons
from tools.installers.product import FILE_TYPES, NAME, RECIPES, TITLE, put

_COMPLETIONS = {
    "bash": f"bash-completion/completions/{NAME}",
    "zsh": f"zsh/vendor-completions/_{NAME}",
    "fish": f"fish/vendor_completions.d/{NAME}.fish",
}


def write_share(share: Path) -> None:
    entry = (RECIPES / "linux" / f"{NAME}.desktop").read_text("utf-8")
    mime_types = "".join(f"{name};" for kind in FILE_TYPES for name in kind.mime_types)
    put(share / "applications" / f"{NAME}.desktop", f"{entry}MimeType={mime_types}\n")
    put(share / "mime" / "packages" / f"{NAME}.xml", _mime_types())
    put(share / "icons/hicolor/scalable/apps" / f"{NAME}.svg", ICON.read_bytes())
    for size in icons.SIZES:
        put(share / f"icons/hicolor/{size}x{size}/apps/{NAME}.png", icons.png(size))
    for shell, path in _COMPLETIONS.items():
        put(share / path, script_for(shell))
    put(share / "man" / "man1" / f"{NAME}.1.gz", compressed(_manual()))


def compressed(text: str) -> bytes:
    return gzip.compress(text.encode(), mtime=0)


def _mime_types() -> bytes:
    root = Element("mime-info", xmlns="http://www.freedesktop.org/standards/shared-mime-info")
    for kind in FILE_TYPES:
        name, *aliases = kind.mime_types
        entry = SubElement(root, "mime-type", type=name)
        SubElement(entry, "comment").text = kind.title
        # Without this, a theme's own blank page is found before our icon.
        SubElement(entry, "generic-icon", name=NAME)
        for alias in aliases:
            SubElement(entry, "alias", type=alias)
        if kind.is_text:
            SubElement(entry, "sub-class-of", type="text/plain")
        for ending in kind.endings:
            SubElement(entry, "glob", pattern=f"*.{ending}")
        if kind.magic:
            escaped = "".join(f"\\x{byte:02x}" for byte in kind.magic)
            SubElement(
                SubElement(entry, "magic", priority="80"), "match", type="string", offset="0", value=escaped
            )
        else:
            for ending in kind.shared_endings:
                # Below the usual 50, so that any other claim wins.
                SubElement(entry, "glob", pattern=f"*.{ending}", weight="40")
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True))


def _manual() -> str:
    """Every command's --help."""
    page = f'.TH GENC-STUDIO 1 "" "{TITLE} {__version__}"\n'
    page += f".SH NAME\n{NAME} \\- edit protobuf files, and run GenC computations\n"
    for command in (None, *COMMANDS):
        lines = parser_for(command).format_help().replace("\\", r"\e").replace("-", r"\-").splitlines()
        text = "".join(f"\\&{line}\n" for line in lines).replace("'", r"\(aq")
        page += f".SH {(command or 'synopsis').upper()}\n.nf\n{text}.fi\n"
    return page
