import pytest

from fipa_negotiation import InputError, Offer
from tests.support.scenarios import bargain, scripted
from tests.support.turns import offers_of, played

PRICE = bargain(deadline={"rounds": 6})


def prices(strategy, *theirs):
    seller = scripted(*(Offer({"price": price}) for price in theirs))["strategy"]
    return [terms["price"] for terms in offers_of(played(PRICE, strategy, seller), "buyer")]


def test_tit_for_tat_opens_with_goodwill_and_then_matches_each_concession():
    assert prices("tit-for-tat", 150, 140, 140, 145, 120, 120) == [50, 55, 65, 65, 65, 85]


def test_two_of_tit_for_tat_meet_in_the_middle():
    assert 95 <= played(PRICE, "tit-for-tat", "tit-for-tat", deadline={"rounds": 20}).deals[0].terms["price"] <= 105


@pytest.mark.parametrize("goodwill", [-0.1, 2, "some", True])
def test_goodwill_is_a_share(goodwill):
    with pytest.raises(InputError, match="goodwill must be a number from 0 to 1"):
        played(PRICE, {"use": "tit-for-tat", "params": {"goodwill": goodwill}}, "linear")


def test_micro_makes_one_new_offer_for_each_of_theirs_however_small():
    offered = prices("micro", 199, 200, 200, 199, 198, 198)
    assert [len(set(offered[:count])) for count in range(1, 7)] == [1, 2, 3, 3, 3, 4]


def test_two_of_micro_meet_in_the_middle_and_neither_passes_its_reservation_value():
    assert 97 <= played(PRICE, "micro", "micro", deadline={"rounds": 100}).deals[0].terms["price"] <= 103
    wishes = {"reservation": 0.9, "terms": {"price": {"best": 50, "worst": 150}}}
    result = played(bargain({"preferences": wishes}), "micro", "micro", deadline={"rounds": 100})
    assert not result.deals and 58 <= max(terms["price"] for terms in offers_of(result, "buyer")) <= 60
