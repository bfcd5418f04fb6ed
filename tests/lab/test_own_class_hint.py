from tests.support.cli import cli_json


def test_a_bare_class_name_is_told_to_name_its_file():
    fix = cli_json("tournament software-licence --strategies Mine", 2)["error"]["fix"]
    assert "file.py:Mine" in fix and "boulware" in fix and "Did you mean" not in fix
