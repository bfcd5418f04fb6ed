"""Random second-score RFQs, against a brute force that counts in whole steps of the price and shares no code."""

from collections import Counter
from decimal import Decimal
from itertools import pairwise, product
from random import Random

import pandas as pd
import pytest

from fipa_negotiation.acl.content import Cfp
from fipa_negotiation.acl.parts import Agenda, Auction, Bidder
from fipa_negotiation.acl.scoring import ScoringRule
from fipa_negotiation.lab.loop import play
from fipa_negotiation.lab.payoffs import scoring_of
from fipa_negotiation.protocols.second_price import clear
from fipa_negotiation.protocols.second_score import ScoredRfq
from fipa_negotiation.scenario.load import load_scenario
from fipa_negotiation.signing.keys import PublicKey
from fipa_negotiation.wire import load
from tests.support.cli import cli_json
from tests.support.scenarios import call

QUALITIES = list(product(range(1, 8), (False, True)))
PRICES = range(40)


class Market:
    """A price of `n` is `n` steps above the lowest, which is itself no multiple of the step."""

    def __init__(self, seed):
        rng = Random(seed)
        self.step = Decimal(rng.choice(("0.01", "0.25", "5")))
        self.base, self.reserve_score, self.values = rng.randint(10, 20), rng.randint(-4, 8), self._draw(rng, -3, 7)
        names = rng.sample(["ann", "bob", "cy", "di"], rng.randint(1, 4))
        self.sellers = {name: (rng.randint(6, 20), self._draw(rng, 0, 7)) for name in names}

    @staticmethod
    def _draw(rng, low, high):
        days = sorted(rng.sample(range(1, 8), rng.randint(2, 4)))
        express = rng.choice(([False, True], [False, True], [False], [True]))
        return {
            "days": {d: rng.randint(low, high) for d in days},
            "express": {e: rng.randint(low, high) for e in express},
        }

    @staticmethod
    def _added(table, quality, sign):
        """Rounded down, or with a sign of -1 up."""
        days, express = quality
        for (left, low), (right, high) in pairwise(table["days"].items()):
            if left <= days <= right and express in table["express"]:
                weighted = low * (right - days) + high * (days - left)
                return sign * (sign * weighted // (right - left)) + table["express"][express]
        return None

    def value(self, quality):
        return None if (added := self._added(self.values, quality, 1)) is None else self.base + added

    def cost(self, name, quality):
        base, table = self.sellers[name]
        return None if (added := self._added(table, quality, -1)) is None else base + added

    def qualities(self, name):
        return [q for q in QUALITIES if self.value(q) is not None and self.cost(name, q) is not None]

    def truthful(self):
        def best(name):
            return min(self.qualities(name), key=lambda q: (self.cost(name, q) - self.value(q), self.cost(name, q)))

        return {name: (self.cost(name, best(name)), best(name)) for name in self.sellers if self.qualities(name)}

    def result(self, bids):
        """The winner, and the highest price at which its quality would still have had a best score."""
        scores = {name: self.value(quality) - price for name, (price, quality) in bids.items()}
        to_beat = max([self.reserve_score, *scores.values()])
        for name in (name for name in self.sellers if scores.get(name) == to_beat):
            rivals = [self.reserve_score, *(score for other, score in scores.items() if other != name)]
            quality = bids[name][1]
            return name, max(p for p in PRICES if self.value(quality) - p >= max(rivals)), quality
        return None

    def profit(self, name, result):
        return result[1] - self.cost(name, result[2]) if result and result[0] == name else 0

    def money(self, price):
        return Decimal("0.11") + price * self.step

    def terms(self, price, quality):
        return {"price": self.money(price), "days": quality[0], "express": quality[1]}

    def read(self, winner, terms):
        return winner, (terms["price"] - self.money(0)) / self.step, (terms["days"], terms["express"])

    def scenario(self, **quotes):
        def amounts(table):
            return {term: {value: n * self.step for value, n in points.items()} for term, points in table.items()}

        price = {"type": "money", "currency": "EUR", "min": self.money(0), "max": self.money(39), "step": self.step}
        terms = {"price": price, "days": {"type": "integer", "min": 1, "max": 7}, "express": {"type": "boolean"}}
        sellers = {n: {"cost": self.money(c), "surcharges": amounts(table)} for n, (c, table) in self.sellers.items()}
        sellers |= {name: {"quote": self.terms(*bid)} for name, bid in quotes.items()}
        settings = {"base": self.money(self.base), "terms": amounts(self.values)}
        settings["reserve_score"] = self.reserve_score * self.step
        ontology = {"name": "jobs", "terms": terms}
        return call("second-score", sellers, ontology=ontology, request={}, settings=settings)

    def played(self, **quotes):
        played = play(load_scenario(self.scenario(**quotes)), 0)
        assert not played.forfeits
        return next((self.read(list(deal.parties)[1], deal.terms) for deal in played.deals), None)


def markets(count):
    """Those in which some bid could win."""
    drawn = map(Market, range(count))
    return [m for m in drawn if max(m.value(q) or 0 for q in QUALITIES) >= m.reserve_score]


def test_real_parties_reach_the_winner_and_payment_of_the_brute_force():
    seen = Counter()
    for market in markets(200):
        expected, played = market.result(bids := market.truthful()), market.played()
        # Two qualities may have the same value and the same cost.
        assert (played and played[:2]) == (expected and expected[:2])
        if played:
            assert market.profit(played[0], played) == market.profit(played[0], expected) >= 0
            score = market.value(played[2]) - played[1]
            seen.update({"reserve": score == market.reserve_score, "negative": score < 0})
            seen.update(
                {"tie": played[1] == bids[played[0]][0], "not cheapest": bids[played[0]][0] > min(bids.values())[0]}
            )
        seen["none"] += not played
    assert min(seen.values()) >= 5, seen


def test_no_price_and_no_quality_pays_better_than_the_truth_under_the_clearing_rule():
    for market in markets(25):
        scenario, truthful = load_scenario(market.scenario()), market.truthful()
        rule = load(ScoringRule, scoring_of(scenario).describe())
        auction = Auction(tuple(Bidder(name, PublicKey(bytes(32))) for name in market.sellers), "full", 1, scoring=rule)
        rfq = ScoredRfq("", Cfp(Agenda("", {}), 0, auction), scenario.ontology)
        for liar in truthful:
            honest = market.profit(liar, market.result(truthful))
            for lie in product(PRICES, market.qualities(liar)):
                bids = {name: market.terms(*bid) for name, bid in (truthful | {liar: lie}).items()}
                clearing = clear(rfq.order, rfq.net_prices(bids), rfq.reserve)
                result = clearing.winner and market.read(clearing.winner, rfq.payment(clearing, bids))
                assert result == market.result(truthful | {liar: lie})
                assert market.profit(liar, result) <= honest


def test_no_price_and_no_quality_pays_better_than_the_truth_among_real_parties():
    rng, losses = Random(0), 0
    for market in markets(40):
        for liar in list(market.truthful())[:1]:
            honest = market.profit(liar, market.played())
            for _ in range(5):
                lie = rng.randint(0, 25), rng.choice(market.qualities(liar))
                profit = market.profit(liar, market.played(**{liar: lie}))
                assert profit <= honest
                losses += profit < honest
    assert losses > 40


LIES = "--lie cost=340,360,380 --lie surcharges.delivery_window.7=0,40 --draw parties.north.cost=300..380"


def test_misrepresent_finds_no_gain_in_a_false_cost_or_surcharge():
    assert not cli_json(f"misrepresent pumps south {LIES} --seeds 12 --workers 0 --out out")["forfeits"]
    payoffs = pd.read_parquet("out/payoffs.parquet")
    own, buyer = (payoffs[(payoffs.party == name)] for name in ("south", "plant"))
    assert (own.gain.max(), own.gain.min() < 0, set(buyer.measure)) == (0, True, {"saving"})
    rival = (408 - 5 - own[own.lie == "none"]["parties.north.cost"]).clip(lower=47.85)  # That of west.
    assert list(own[own.lie == "none"].payoff) == pytest.approx(list((76 - rival).clip(lower=0) * 50))
    assert list(buyer[buyer.lie == "none"].payoff) == pytest.approx(list(rival.clip(upper=76) * 50))


def test_a_lie_about_a_quality_with_no_true_cost_cannot_be_measured():
    error = cli_json("misrepresent pumps north --lie surcharges.delivery_window.7=0 --seeds 1 --workers 0", 2)["error"]
    assert error["cause"] == "a lie has it deliver delivery_window 7, for which there is no true cost"
