from hypothesis import given
from hypothesis import strategies as st

from fipa_negotiation.wire import canonical_digest, floatless_digest

TEXT = st.text(st.characters(max_codepoint=127)) | st.text(st.sampled_from("a\u00e9\ufb33\U0001f600"))
SCALARS = st.none() | st.booleans() | st.integers(1 - 10**15, 10**15 - 1) | TEXT
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3))


@given(st.dictionaries(TEXT, VALUES, max_size=4))
def test_the_quick_hash_of_a_deal_is_that_of_its_rfc_8785_form(data):
    assert floatless_digest(data) == canonical_digest(data)


def test_that_holds_for_every_ascii_character_and_where_utf_16_sorts_keys_otherwise():
    for data in {chr(code): chr(code) for code in range(128)}, {"\ufb33": 1, "\U0001f600": 2}:
        assert floatless_digest(data) == canonical_digest(data)
