from pathlib import Path

import pytest

from fipa_negotiation import InputError
from fipa_negotiation.store.location import read_location


@pytest.mark.parametrize(
    ("text", "path"),
    [("a.db", "/in/a.db"), ("/a.db", "/a.db"), ("sqlite:///a.db", "/in/a.db"), ("sqlite:////var/a.db", "/var/a.db")],
)
def test_a_file_is_found_from_the_folder(text, path):
    assert read_location(text, Path("/in")) == Path(path)


@pytest.mark.parametrize("text", ["postgres://me:hunter2@db:1/deals", "postgresql://me@db:1/deals?password=hunter2"])
def test_a_url_is_shown_without_its_password(text):
    url = read_location(text, Path())
    assert (str(url), url.text) == ("postgresql://me@db:1/deals", text) and "hunter2" not in repr(url)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "sqlite://a.db",
        "sqlite:///",
        "sqlite:///:memory:",
        "mysql://me:hunter2@db/deals",
        "postgresql:/me:hunter2@db/deals",
        "POSTGRESQL://me:hunter2@db/deals",
        "host=db password=hunter2",
        *(f"postgresql://me:hunter2{mark}hunter2@db/deals" for mark in "@/?#["),
    ],
)
def test_anything_else_is_refused_without_being_quoted(text):
    with pytest.raises(InputError, match="bad-store-url") as caught:
        read_location(text, Path())
    assert "hunter2" not in f"{caught.value} {caught.value!r}"
