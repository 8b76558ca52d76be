import json
import re
import sys

import pytest

import genc_studio
from genc_studio.runtime.plugins import installed_plugins
from tests.support import ROOT, chain, configured, intrinsic, struct, value_bytes

PLUGIN = b"""
import genc_studio

print("loading")


@genc_studio.function("/my/words")
def words(text):
    return {"first": text.split()[0], "count": len(text.split())}


@genc_studio.model("/my/echo", parallel=2)
def echo(prompt, config):
    yield config["lead"]
    yield prompt
"""
WORDS = intrinsic("custom_function", "/my/words")


def test_a_plugin_file_gives_functions_and_models(cli, blob):
    plugin = blob(PLUGIN, "mine.py")
    computation = blob(value_bytes(chain(configured("/my/echo", lead="so "), WORDS)))
    assert genc_studio.run(computation, "it goes", plugins=[plugin]) == {"first": "so", "count": 3}
    assert "NOT_FOUND" in cli("run", blob(value_bytes(WORDS)), "--arg", "x")[2]
    status, output, error = cli("run", blob(value_bytes(WORDS)), "--arg", "", "--plugin", plugin, "--json")
    assert (status, json.loads(output)["error"]["code"]) == (1, "INTERNAL")
    assert "IndexError: list index out of range (mine.py, line 9)" in error


def test_an_installed_plugin_is_found_by_its_entry_point(blob, tmp_path, monkeypatch):
    blob(PLUGIN, "my_plugin.py")
    (tmp_path / "my_plugin-1.dist-info").mkdir()
    blob(b"Name: my-plugin\nVersion: 1\n", "my_plugin-1.dist-info/METADATA")
    blob(b"[genc_studio.plugins]\nmine = my_plugin\n", "my_plugin-1.dist-info/entry_points.txt")
    monkeypatch.syspath_prepend(tmp_path)
    installed_plugins.cache_clear()
    try:
        assert genc_studio.run(value_bytes(WORDS), "a b") == {"first": "a", "count": 2}
    finally:
        installed_plugins.cache_clear()
        sys.modules.pop("my_plugin")


def test_a_script_passes_its_own_and_gets_failures_with_their_place():
    def refuse(_value):
        raise genc_studio.Failure("UNAVAILABLE", "closed")

    steps = intrinsic("model_inference", "/m"), intrinsic("custom_function", "/f")
    computation = value_bytes(intrinsic("parallel_map", chain(*steps)))
    assert genc_studio.run(
        computation, ["a", "b"], models={"/m": str.upper}, functions={"/f": str.encode}
    ) == [b"A", b"B"]
    with pytest.raises(genc_studio.Failure, match="UNAVAILABLE: closed") as raised:
        genc_studio.run(computation, ["a"], models={"/m": "canned:x"}, functions={"/f": refuse})
    assert raised.value.path.endswith("element[1]")


def test_after_an_element_fails_later_ones_have_no_effects():
    seen = []
    guarded = intrinsic("fallback", struct(intrinsic("model_inference", "/m")))
    computation = value_bytes(
        intrinsic("parallel_map", chain(guarded, intrinsic("custom_function", "/note")))
    )
    with pytest.raises(genc_studio.Failure, match="ZeroDivisionError"):
        genc_studio.run(
            computation, [1, 0, 2], models={"/m": lambda n: 2 // n}, functions={"/note": seen.append}
        )
    assert seen == [2]


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ 1 % 0 }}", None),
        ("{{ last([]) }}", None),
        ('{% include "notes.txt" %}', None),
        ("{{ n }}{{ -1 }}", "5-1"),
        (r'{{ "a\\" }}', "a\\"),
        ("{{ 18446744073709551615 }}", "18446744073709551615"),
        ("{% for n in [1] %}{{ n }}{% endfor %}{{ n }} {{ loop }}", "15 data"),
        ("{{ length(range(1000000000)) }}", None),
        ("{{ " + "(" * 5000 + " }}", None),
    ],
    ids=range(9),
)
def test_inja_where_googles_runtime_goes_wrong(template, expected):
    computation, data = value_bytes(intrinsic("inja_template", template)), '{"n": 5, "loop": "data"}'
    if expected is None:
        with pytest.raises(genc_studio.Failure, match="INTERNAL"):
            genc_studio.run(computation, data)
    else:
        assert genc_studio.run(computation, data) == expected


def test_the_examples_in_the_docs_work(blob, monkeypatch):
    plugin, script = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    steps = intrinsic("model_inference", "/my/echo"), intrinsic("custom_function", "/my/shout")
    assert (
        genc_studio.run(value_bytes(chain(*steps)), "a b", plugins=[blob(plugin.encode(), "docs.py")])
        == "A B "
    )
    monkeypatch.chdir(ROOT)
    exec(script, {})


def test_one_allowed_path_allows_no_other(tmp_path):
    device = value_bytes(configured("/device/llamacpp", model_path=str(tmp_path / "private.gguf")))
    with pytest.raises(genc_studio.Failure, match="PERMISSION_DENIED"):
        genc_studio.run(device, "x", allow=str(tmp_path / "only.gguf"))
