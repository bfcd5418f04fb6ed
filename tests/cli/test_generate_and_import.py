from pathlib import Path

import pytest

from fipa_negotiation.audit.run_dir import RunDir
from fipa_negotiation.scenario.generate import generate_scenario
from fipa_negotiation.scenario.load import load_scenario
from fipa_negotiation.scenario.provision import saved_scenario
from tests.support.cli import cli, cli_json
from tests.support.outside import DOMAIN, PROFILE, changed, genius, geniusweb, load


def preferences(scenario):
    return {name: party.profile.preferences for name, party in scenario.parties.items()}


@pytest.fixture
def awkward():
    """Values that YAML could take for something else, and numbers that need every digit."""
    words = ("canoe", "null", "ferry", "1.0", "yacht", "&lt;&lt; é😀: #", '"integer"', '"real"', '"12"', '"12.345"')
    profile = changed(PROFILE, *words, '"8"', '"700000"', '"0.6"', '"0.6100000000000001"')
    return genius(domain=changed(DOMAIN, *words), a=profile, b=profile, c=profile)


def test_the_printed_scenario_is_the_generated_one():
    line = "generate --terms 3 --values 2-5 --ordered 1 --reservation 0.1-0.3 --seed 4"
    data = generate_scenario(terms=3, values=(2, 5), ordered=1, reservation=(0.1, 0.3), seed=4)
    Path("one.yaml").write_text(cli(line).stdout)
    assert preferences(load_scenario("one.yaml")) == preferences(load_scenario(data))
    assert cli_json(line) == data


def test_each_written_file_has_the_next_seed_and_none_is_replaced():
    files = cli_json("generate --seed 9 --count 2 --out set")["files"]
    assert files == ["set/generated-00009.yaml", "set/generated-00010.yaml"]
    assert Path(files[1]).read_text() == cli("generate --seed 10").stdout
    assert cli_json("generate --seed 8 --count 2 --out set", 2)["error"]["code"] == "exists"
    assert [report["file"] for report in cli_json("validate set")["files"]] == files


@pytest.mark.parametrize(
    "options",
    [
        "--count 2",
        "--values 3,4",
        "--values 2.5",
        "--profiles a,b",
        "--from trip --seed 1",
        "--from nowhere",
        "--terms 500 --values 500",
    ],
)
def test_an_option_that_is_wrong_or_has_no_effect_is_refused(options):
    genius()
    assert cli_json(f"generate {options}", 2)["error"]["fix"]


def test_a_converted_folder_keeps_its_preferences_exactly(awkward):
    (file,) = cli_json("generate --from trip --profiles c,a --out mine")["files"]
    assert preferences(load_scenario(file)) == preferences(load(awkward, ["c", "a"])[0])


@pytest.mark.parametrize("profiles", [None, ["c", "a", "b"]])
def test_a_run_of_a_folder_verifies_replays_and_keeps_its_preferences_exactly(awkward, profiles):
    chosen = f"--profiles {','.join(profiles)}" if profiles else ""
    result = cli_json(f"run trip {chosen} --bus memory --out record")
    assert (result["outcome"], list(result["utilities"])) == ("committed", profiles or ["a", "b"])
    imported = preferences(load(awkward, profiles)[0])
    awkward.rename("gone")
    assert preferences(saved_scenario(RunDir(Path("record")))) == imported
    cli("audit verify record")
    assert "replay as recorded" in cli("replay record").stdout


def test_validate_reports_each_folder_and_prints_repairs():
    genius("all/bad", a=PROFILE[:-30]), genius("all/mended", a=changed(PROFILE, "trip", "&")), geniusweb("all/web")
    assert [report["valid"] for report in cli_json("validate all", 2)["files"]] == [False, True, True]
    assert "warning: all/mended/a.xml: a bare & is read as text." in cli("validate all/mended").stderr
    assert cli_json("validate all/web/a.json", 2)["files"][0]["error"]["code"] == "needs-folder"
