import json
import unicodedata
from pathlib import Path

import pytest

from fipa_negotiation import InputError
from fipa_negotiation.documents.builder import MAX_DEPTH
from fipa_negotiation.documents.reader import read_document


def read(text, encoding="utf-8"):
    Path("file.yaml").write_bytes(text.encode(encoding))
    return read_document(Path("file.yaml"))[0]


def laughs(level):
    return "a0: &a0 {x: y}\n" + "".join(f"a{i}: &a{i} {level.replace('*', f'*a{i - 1}')}\n" for i in range(1, 19))


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("text", ["a: [Žofia, 東京]\r\nb: 1\r\n", '{\r\n\t"a":["Žofia","東京"],\r\n\t"b":1}'])
def test_every_unicode_encoding_reads_the_same(text, encoding, mark):
    assert read(mark + text, encoding) == {"a": ["Žofia", "東京"], "b": "1"}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("[no, on, 010, 1e3, 1:30, 0.10, 0x1F, .inf]", ["no", "on", "010", "1e3", "1:30", "0.10", "0x1F", ".inf"]),
        ("{no: 1, On: 0, null: 2, 010: 3}", {"no": "1", "On": "0", "null": "2", "010": "3"}),
        ("[~, null, 'null', !!str null]", [None, None, "null", "null"]),
        ("[100,200,300]", ["100", "200", "300"]),
        ("[&x {p: 1, q: 1}, &y {q: 2, r: 2}, {<<: [*x, *y], p: 3}]", None),
        (json.dumps("𠮷"), "𠮷"),
        ("[Ze\u0301, {Ze\u0301: 1}]", ["Zé", {"Zé": "1"}]),
    ],
)
def test_a_value_is_what_it_appears_to_be(text, value):
    value = value or [{"p": "1", "q": "1"}, {"q": "2", "r": "2"}, {"p": "3", "q": "1", "r": "2"}]
    assert read(f"---\na: {text}\n---\n") == {"a": value}


@pytest.mark.parametrize("on_disk", ["NFC", "NFD"])
@pytest.mark.parametrize("written", ["NFC", "NFD"])
def test_a_path_finds_its_file_however_an_accent_is_spelt(written, on_disk):
    Path(unicodedata.normalize(on_disk, "pièces.yaml")).touch()
    assert Path(read(unicodedata.normalize(written, "a: pièces.yaml"))["a"]).is_file()


@pytest.mark.parametrize(
    ("text", "code", "line", "says"),
    [
        ("a: 1\nb: 2\na: 3", "duplicate-key", 3, "on line 1"),
        ('{"a": {"b": 1,\n"b": 1}}', "duplicate-key", 2, "on line 1"),
        ("name: 1\nNAME: 2", "duplicate-key", 2, "on line 1"),
        ("a:\n  Zé: 1\n  Ze\u0301: 2", "duplicate-key", 3, "on line 2"),
        ("a: 1\nb: {max: 50,000.00}", "unknown-key", 2, "in quotes"),
        ("a: {min: March 1, 2027}", "unknown-key", 1, "in quotes"),
        ("a: [1,000]", "bad-value", 1, "1,000 could be one number or two"),
        ("a: [1,500, 2,500]", "bad-value", 1, "1,500 could be one number or two"),
        ("a: 1\nwhen: !allowed", "bad-syntax", 2, "double quotes"),
        ("a: !!python/object:os.system x", "bad-syntax", 1, "tag"),
        ("a: *star", "bad-syntax", 1, "in quotes"),
        ("a: &a [*a]", "bad-syntax", 1, "alias"),
        ("a: {<<: 5}", "bad-syntax", 1, "needs a mapping"),
        ("a: 1\n---\na: 2", "bad-syntax", 2, "second document"),
        ("a: é\nb: \x07", "bad-syntax", 2, "control character"),
        ('{\n// Ours.\n"a": 1,\n"b": {"c": 2}}', "bad-syntax", 3, "A comment starts with #"),
        ("# Nothing.", "empty", 1, "empty"),
    ],
)
def test_what_would_lose_or_change_a_value_is_refused(text, code, line, says):
    with pytest.raises(InputError) as raised:
        read(text)
    assert (raised.value.code, raised.value.line) == (code, line) and says in str(raised.value)


@pytest.mark.parametrize(
    "text",
    [
        laughs("[*, *, *]"),
        laughs("{<<: [*, *, *]}"),
        laughs("[[[*]]]"),
        f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 100}]",
        "[" * 1_000_000,
        '{"a":' * 200_000,
        "- " * 100_000,
        '["\\ud83d\\ude00",' * 10_000,
    ],
    ids=["aliases", "merges", "deep aliases", "long aliases", "lists", "json", "block", "json with surrogates"],
)
def test_bombs_and_deep_nesting_are_refused(text):
    with pytest.raises(InputError, match="too-large"):
        read(text)


def test_the_deepest_file_that_is_allowed_is_read():
    assert json.dumps(read(text := "[" * MAX_DEPTH + '"x"' + "]" * MAX_DEPTH)) == text
