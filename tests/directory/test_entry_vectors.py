import json
from contextlib import nullcontext

import jsonschema
import pytest

from fipa_negotiation.directory.entry import DirectoryEntry
from fipa_negotiation.errors import CheckError
from tests.spec.test_vector_files import claimed, holder, verified
from tests.support.vectors import NOW, SPEC, each, read, trust


@each("entries")
def test_an_entry_is_read_as_its_vector_says(vector):
    with pytest.raises(CheckError, match=rf"^\[{vector['error']}]") if vector["error"] else nullcontext():
        DirectoryEntry._read(vector["jws"])._check(read("entries")["directory"], trust(), NOW)
    if vector["error"] is None:
        claims = verified(vector["jws"], "entry", holder(claimed(vector["jws"])["tokens"]))
        jsonschema.validate(claims, json.loads((SPEC / "schemas/entry.json").read_text()))
