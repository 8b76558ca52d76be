"""The licence notices of what PyInstaller really bundled. A file of unknown origin stops the build."""

import json
import platform
import re
import sys
import sysconfig
import textwrap
import tomllib
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

from license_expression import OR, Licensing
from packaging.utils import canonicalize_name

from tools.installers.product import NAME, RECIPES, ROOT, WORK

NOTICES = "THIRD-PARTY-NOTICES.txt"
# The path that each bundled file was copied from.
ORIGINS = WORK / "origins.json"
_TEXTS = RECIPES / "licenses"
_LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|legal code", re.IGNORECASE)
# Microsoft's C++ runtime, whose terms are in the licence of Python for Windows.
_REDISTRIBUTABLE = re.compile(r"(concrt|msvcp|vcomp|vcruntime)140", re.IGNORECASE)
_EMBEDDED = tomllib.loads((RECIPES / "embedded.toml").read_text("utf-8"))


def notices(origins: Iterable[str] | None = None) -> str:
    distributions = _owners(json.loads(ORIGINS.read_bytes()) if origins is None else origins)
    needed: set[str] = set()
    licence = next(
        path
        for folder in (sysconfig.get_path("stdlib"), sys.base_prefix)
        if (path := Path(folder, "LICENSE.txt")).exists()
    )
    sections = [section(f"Python {platform.python_version()}", _read(licence), *_embedded("python", needed))]
    for name, distribution in sorted(distributions.items()):
        texts = list(dict.fromkeys(_read(file.locate()) for file in _licence_files(distribution)))
        if not texts and name not in _EMBEDDED:
            sys.exit(f"{name} carries no licence file. Describe it in packaging/embedded.toml.")
        parts = [
            *_links(distribution),
            *texts,
            *_embedded(name, needed),
            *_listed_parts(distribution, needed),
        ]
        sections.append(section(f"{distribution.name} {distribution.version}", *parts))
    sections += (section(f"Licence text: {name}", _read(_TEXTS / f"{name}.txt")) for name in sorted(needed))
    preface = (RECIPES / "notices_preface.txt").read_text("utf-8")
    return preface.format(qt=metadata.version("PySide6-Essentials")) + "".join(sections)


def section(title: str, *parts: str) -> str:
    return f"\n{'=' * 78}\n{title}\n{'=' * 78}\n" + "".join(f"\n{part}\n" for part in parts)


def _owners(origins: Iterable[str]) -> dict[str, metadata.Distribution]:
    by_file = {
        Path(file.locate()).resolve(): distribution
        for distribution in metadata.distributions()
        for file in distribution.files or ()
    }
    found = {}
    for origin in (Path(each).resolve() for each in origins if not _REDISTRIBUTABLE.match(Path(each).name)):
        if owner := by_file.get(origin):
            found[str(canonicalize_name(owner.name))] = owner
        elif "site-packages" in origin.parts or not any(
            origin.is_relative_to(folder) for folder in (ROOT, Path(sys.base_prefix).resolve())
        ):
            sys.exit(f"{origin} was bundled, and its licence is not known.")
    found.pop(NAME, None)
    return found


def _licence_files(distribution: metadata.Distribution) -> list[metadata.PackagePath]:
    return [
        file
        for file in distribution.files or ()
        if _LICENCE_FILE.search(str(file)) and file.suffix not in (".py", ".pyc", ".pyi", ".json")
    ]


def _links(distribution: metadata.Distribution) -> list[str]:
    """The MPL asks that a reader is told where the source is."""
    about = distribution.metadata
    links = [*about.get_all("Home-page", []), *about.get_all("Project-URL", [])]
    sources = [each for each in links if re.match(r"(?i)http|source|repository|home|code|github", each)]
    return ["\n".join(sources)] if sources else []


def _embedded(name: str, needed: set[str]) -> Iterator[str]:
    for part, (licence, holders) in _EMBEDDED.get(name, {}).items():
        yield _credit(part, licence, holders, needed)


def _listed_parts(distribution: metadata.Distribution, needed: set[str]) -> Iterator[str]:
    """Wheels that are written in Rust list their crates in a bill of materials."""
    for file in distribution.files or ():
        if file.name.endswith(".cyclonedx.json"):
            for part in json.loads(file.read_binary())["components"]:
                licence = " AND ".join(
                    f"({e.get('expression') or e['license']['id']})" for e in part["licenses"]
                )
                authors = re.sub(r"\s*<.*?>", "", part.get("author") or f"The authors of {part['name']}")
                links = [each["url"] for each in part.get("externalReferences", ()) if each["type"] == "vcs"]
                title = " ".join([part["name"], part["version"], *links[:1]])
                yield _credit(title, licence, f"Copyright {authors}", needed)


def _credit(part: str, licence: str, holders: str, needed: set[str]) -> str:
    """Adds the texts that satisfy an SPDX expression to `needed`."""
    expression = Licensing().parse(licence)
    needed.update(_texts_for(expression, part))
    details = textwrap.fill(f"Under {expression}. {holders}", 78, initial_indent="  ", subsequent_indent="  ")
    return f"Includes {part}\n{details}"


def _texts_for(expression: Any, part: str) -> set[str]:
    known = {path.stem for path in _TEXTS.iterdir()}
    # In this form it is a choice between sets of licences.
    simple = Licensing().dnf(expression)
    for choice in simple.args if isinstance(simple, OR) else [simple]:
        if (names := set(Licensing().license_keys(choice))) <= known:
            return names
    sys.exit(f"{part} is under {expression}. If Studio may ship that, add the text to packaging/licenses/.")


def _read(path: Any) -> str:
    return Path(path).read_text("utf-8", "replace").strip("\n")
