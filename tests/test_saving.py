import os
import stat

import pytest

from genc_studio.document.document import ChangedOnDiskError
from genc_studio.document.opening import open_file
from genc_studio.document.path_edits import set_at
from genc_studio.document.paths import parse_path
from genc_studio.wire import source
from genc_studio.wire.source import SourceChangedError


def edited(catalog, path):
    document = open_file(path, catalog, catalog.find("t.M")).document
    document.edit(set_at(document.root, parse_path("a"), "6"))
    return document


@pytest.fixture
def read_on_demand(monkeypatch):
    monkeypatch.setattr(source, "IN_MEMORY_LIMIT", 0)


def test_permissions_and_links_are_kept(catalog, blob, tmp_path):
    real, link = blob("08 05"), tmp_path / "link.binpb"
    real.chmod(0o640)
    link.symlink_to(real)
    edited(catalog, link).save()
    assert link.is_symlink()
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (b"\x08\x06", 0o640)


def test_a_save_that_fails_leaves_the_original_and_no_litter(catalog, blob, tmp_path):
    document = edited(catalog, blob("08 05"))

    def interrupt(_done):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        document.save(progress=interrupt)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"\x08\x05"]
    assert document.modified


def test_another_programs_change_is_not_overwritten_unasked(catalog, blob):
    document = edited(catalog, blob("08 05"))
    path = blob("08 07 12 00")
    with pytest.raises(ChangedOnDiskError):
        document.save()
    document.save(overwrite=True)
    assert path.read_bytes() == b"\x08\x06"


def test_a_save_never_mixes_two_versions(catalog, blob, tmp_path, read_on_demand):
    document = edited(catalog, blob("08 05" + " 12 01 61" * 5000))
    os.truncate(document.path, 3)
    with pytest.raises(SourceChangedError):
        document.save(tmp_path / "copy")
    assert not (tmp_path / "copy").exists()


def test_a_private_copy_outlives_the_file(catalog, blob, tmp_path, read_on_demand):
    document = edited(catalog, blob("08 05" + " 12 01 61" * 5000))
    for shared in document.shared_sources():
        shared.make_private()
    os.truncate(document.path, 0)
    document.save(tmp_path / "copy")
    assert (tmp_path / "copy").read_bytes().hex(" ") == "08 06" + " 12 01 61" * 5000


def test_undo_reaches_past_a_save(catalog, blob, read_on_demand):
    path = blob("12 01 61 08 85 00")
    document = open_file(path, catalog, catalog.find("t.M")).document
    undo = document.edit(set_at(document.root, parse_path("a"), "6"))
    document.save()
    document.splice(undo)
    assert document.modified
    document.save()
    assert path.read_bytes().hex(" ") == "12 01 61 08 85 00"
