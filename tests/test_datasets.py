import csv
import json
import threading

import pytest

from tests.support import (
    chain,
    function,
    intrinsic,
    model,
    reference,
    rest_call,
    struct,
    template,
    value_bytes,
)
from tests.web import completion

GREET = template("{name} of {town}")
GREETINGS = ["Ada of London", "Émile of Paris, France"]


@pytest.fixture
def batch(cli, blob):
    def run(computation, content, *options, name="inputs.csv"):
        inputs = blob(content.encode() if isinstance(content, str) else content, name)
        status, output, errors = cli("run", blob(value_bytes(computation)), "--inputs", inputs, *options)
        return status, [json.loads(line) for line in output.split("\n")[:-1]], errors

    return run


def texts_of(rows):
    return [row["result"] and row["result"]["str"] for row in rows]


@pytest.mark.parametrize(
    "content",
    [
        'name,town\nAda,London\nÉmile,"Paris, France"\n',
        '\ufeffname,town\r\nAda,London\r\n\r\n,\r\nÉmile,"Paris, France"',
        'name, town\rAda, London\rÉmile, "Paris, France"\r',
        'TOWN,Name\nLondon,Ada\n"Paris, France",Émile',
        "name;town;;\nAda;London;;\nÉmile;Paris, France;;\n",
        "sep=;\ntown;name\nLondon;Ada\nParis, France;Émile\n",
        "\nname\ttown\nAda\tLondon\nÉmile\tParis, France\n",
        'Guests\n\nname,town\nAda,London\nÉmile,"Paris, France"\n',
        'Guests,\nname,town\nAda,London\nÉmile,"Paris, France"\n',
    ],
)
def test_csv_as_people_save_it(batch, content):
    assert texts_of(batch(GREET, content)[1]) == GREETINGS


def test_a_column_that_the_template_needs_is_missed_aloud(batch):
    assert "looks for town, and the dataset has name, city" in batch(GREET, "name,city\nAda,London")[2]


def test_a_row_never_fills_a_template_with_blanks(batch):
    content = '{"name": 7, "town": "Rome"}\n{"name": "Bo"}\n{"NAME": "Al", "Town": "Oslo"}\n{"name": NaN}'
    rows = batch(GREET, content, name="inputs.jsonl")[1]
    assert texts_of(rows) == ["7 of Rome", None, "Al of Oslo", None]
    assert rows[1]["error"]["message"] == "Line 2 has no town."
    assert "takes one text, and the dataset has several" in batch(model(), "a,b\n1,2")[2]


def test_a_key_in_an_input_is_masked(batch):
    keyed = intrinsic("fallback", struct(model(), rest_call("http://127.0.0.1:9/", "hunter22")))
    assert "hunter22" not in str(batch(keyed, "q\nIs it hunter22?"))


def test_json_lines(batch):
    content = '\ufeff{"name": "Ada", "town": "London"}\r\n\r\n{"town": "Paris, France", "name": "Émile"}'
    assert texts_of(batch(GREET, content, name="inputs.jsonl")[1]) == GREETINGS
    assert texts_of(batch(template("<{x}>"), '{"q": "a\u2028b"}\n"c"\n', name="inputs.jsonl")[1]) == [
        "<a\u2028b>",
        "<c>",
    ]


def test_one_column_is_passed_as_text_with_its_commas(batch):
    content = 'question\nWell, why?\n"Two\nlines"\nNo comma\n'
    assert texts_of(batch(template("<{q}>"), content)[1]) == ["<Well, why?>", "<Two\nlines>", "<No comma>"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Guests\nname,town\nAda,London\n", "If it is a title"),
        ("Questions\n\nquestion\nWhy?\nHow?\n", "If it is a title"),
        ("name,name\na,b\n", '"name" twice'),
        ('name,town\nAda,"London\nBo,Rome\n', "Line 2 has a quote"),
        ("name,town\n", "no rows"),
        ("name\nÉmile\n".encode("cp1252"), "Line 2 is not UTF-8"),
        ("name\nAda\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(batch, content, cause):
    status, rows, errors = batch(GREET, content)
    assert (status, rows) == (2, [])
    assert cause in errors


def test_a_failing_row_does_not_end_the_batch(batch):
    status, rows, errors = batch(template("<{x}>"), '"a"\n7\n{oops\n"d"\n', name="inputs.jsonl")
    assert (status, texts_of(rows)) == (1, ["<a>", None, None, "<d>"])
    assert "Line 3 is not JSON" in rows[2]["error"]["message"]
    assert "2 of 4 rows failed" in errors


def test_rows_overlap_and_are_printed_in_order(batch, serving):
    last_has_come = threading.Event()

    def answer(request):
        prompt = json.loads(request.body)["messages"][-1]["content"]
        last_has_come.set() if prompt == "c" else last_has_come.wait(20)
        return completion(prompt.upper() if last_has_come.is_set() else "too late")

    rows = batch(model("/m"), "q\na\nb\nc\n", "--model", f"/m={serving(answer).url}")[1]
    assert [(row["row"], row["result"]["str"]) for row in rows] == [(1, "A"), (2, "B"), (3, "C")]


def test_rows_share_no_cache_and_take_turns_in_a_users_function(batch, tmp_path):
    plugin = tmp_path / "mine.py"
    plugin.write_text(
        "import time, genc_studio\ninside = []\n@genc_studio.function('/f')\ndef f(x):\n"
        "    inside.append(x); time.sleep(0.005); seen = ''.join(inside); inside.remove(x); return seen"
    )
    steps = (intrinsic("custom_function", uri) for uri in ("/f", "/local_cache/write", "/local_cache/read"))
    assert texts_of(batch(chain(*steps), "q\n" + "\n".join("abcdefgh"), "--plugin", plugin)[1]) == [
        f"{c}\n" for c in "abcdefgh"
    ]


def test_resuming_and_exporting(batch, tmp_path):
    same, output = function("x", reference("x")), tmp_path / "results.csv"
    batch(same, "q\nfirst\n=1+1\nÉ\n", "--from-row", 2, "-o", output)
    with output.open(encoding="utf-8-sig", newline="") as file:
        exported = [(row["row"], row["q"], row["result"]) for row in csv.DictReader(file)]
    assert exported == [("2", "'=1+1", "'=1+1"), ("3", "É", "É")]
    assert "would be lost" in batch(same, "q\na\nb\n", "--from-row", 2, "-o", output)[2]
    assert "holds the inputs" in batch(same, "q\na\n", "-o", tmp_path / "inputs.csv")[2]


def test_each_row_is_scored(models, batch):
    rows = batch(model(), "q\nGood morning.\nYou stupid idiot.\n", "--safety", "default")[1]
    assert [row["safety"]["verdict"] for row in rows] == ["ok", "filtered"]
