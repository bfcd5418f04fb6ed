"""A simulator that finds nothing proves nothing, unless it finds the bugs that are planted here."""

from dataclasses import replace
from random import Random
from types import SimpleNamespace

import pytest

from fipa_negotiation.acl.content import Decided, Reject
from fipa_negotiation.authority.limits import Limits
from fipa_negotiation.protocols.delivery import Channel
from fipa_negotiation.protocols.plain.line import Line
from fipa_negotiation.protocols.plain.seller import PlainContractor
from fipa_negotiation.protocols.screening import Screener
from fipa_negotiation.protocols.second_score import ScoredRfq
from fipa_negotiation.protocols.table import ENDED
from fipa_negotiation.protocols.voter import Voter
from fipa_negotiation.runtime.actor import Actor
from fipa_negotiation.runtime.clerk import Clerk
from fipa_negotiation.runtime.desk import Desk
from fipa_negotiation.runtime.node import Node
from fipa_negotiation.runtime.reception import Reception
from fipa_negotiation.runtime.register import Dossier
from fipa_negotiation.simulation.run import draw, run_seed
from fipa_negotiation.simulation.systems import Downstream
from fipa_negotiation.simulation.worlds import WORLDS
from fipa_negotiation.store.books import Books

SEEDS = 300  # Most are caught within 20, but any change to the agents gives every seed another course.


def abort_on_timeout_after_a_yes_vote(patch):
    def overdue(self):
        self._open.sent_yes, self._open.link.state = False, ENDED
        self._settle()

    patch(Voter, "_decision_overdue", overdue)


def score_by_price_alone(patch):
    patch(ScoredRfq, "worth", lambda self, terms: self.scoring.base)


def send_before_the_write_is_durable(patch):
    turn = Actor._turn

    def hasty(self):
        batch = yield from turn(self)
        frames = self._held[0].frames
        while frames:
            self._transport.send(frames.pop(0))
        return batch

    patch(Actor, "_turn", hasty)


def recover_without_asking_again(patch):
    resume = Clerk.resume

    def forgetful(self):
        asked = len(self._outbox.output.asks)
        resume(self)
        del self._outbox.output.asks[asked:]

    patch(Clerk, "resume", forgetful)


def recover_without_resending(patch):
    resume = Clerk.resume

    def forgetful(self):
        resume(self)
        for channel in self.conversation.channels.values():
            channel.unacked.clear()

    patch(Clerk, "resume", forgetful)


def approve_without_checking_the_budget(patch):
    hold = Books.hold
    patch(Books, "hold", lambda self, what, accounts, overdraw: hold(self, what, accounts, overdraw=True))


def keep_the_hold_on_abort(patch):
    settle = Books.settle
    patch(Books, "settle", lambda self, *key, commit, **_: settle(self, *key, commit=True) if commit else True)


def release_the_hold_on_commit(patch):
    settle = Desk.settle
    patch(Desk, "settle", lambda self, mandate, what, *rest: settle(self, mandate, replace(what, decision=None), *rest))


def apply_a_repeated_commit_again(patch):
    commit = Downstream.commit

    def again(self, transaction):
        self.states[transaction.id] = "prepared"
        commit(self, transaction)

    patch(Downstream, "commit", again)


def leave_participants_prepared_on_abort(patch):
    settle = Desk.settle

    def alone(self, mandate, what, *rest):
        return settle(
            self if what.commit else SimpleNamespace(**vars(self) | {"_participants": []}), mandate, what, *rest
        )

    patch(Desk, "settle", alone)


def ignore_the_scope(patch):
    of = Limits.of
    patch(Limits, "of", lambda ontology, scope, links: of(ontology, None, links))


def admit_everyone(patch):
    patch(Screener, "admit", lambda self, invited, terms, again, go: go())


def ignore_compliance(patch):
    async def comply(*_):
        return None

    patch(Desk, "_comply", comply)


def forget_the_idempotency_key(patch):
    open_ = Node.open
    patch(Node, "open", lambda self, instruction, key, now, found: open_(self, instruction, None, now, found))


def take_a_resend_for_a_second_move(patch):
    place = Channel.place
    patch(Channel, "place", lambda self, message: "conflict" if self.has_received(message) else place(self, message))


def send_in_the_clear(patch):
    patch(Reception, "seal", lambda self, frame: frame)


def announce_nothing(patch):
    write = Dossier._write
    patch(Dossier, "_write", lambda self, now, event=None: write(self, now))


def journal_another_answer_than_was_given(patch):
    record = Clerk.record

    def altered(self, kind, now, **parts):
        if kind == "answer" and parts["data"]["to"] == "Draw":
            parts["private"] = {"salts": ["0" * 32] * len(parts["private"]["salts"])}
        record(self, kind, now, **parts)

    patch(Clerk, "record", altered)


def raise_on_a_decision(patch):
    patch(Voter, "_take_commit", lambda *_: 1 / 0)


def tell_a_plain_winner_nothing(patch):
    say = Line.say

    def silent(self, content, agreed):
        return None if isinstance(content, Decided) else say(self, content, agreed)

    patch(Line, "say", silent)


def take_a_plain_rejection_for_an_acceptance(patch):
    receive = PlainContractor.receive

    def eager(self, link, move):
        return self.commit.accept() if isinstance(move.content, Reject) else receive(self, link, move)

    patch(PlainContractor, "receive", eager)


def faults(kind):
    """Other faults, and those before a commit, may leave no commit for this one to strike."""
    return lambda plan, mix: mix.rates.get(kind, 0) / (sum(mix.rates.values()) or 1) / (1 + 5 * mix.outside_commit)


def members(suits):
    return lambda plan, mix: sum(bool(suits(member)) for member in plan.members)


def like_seed(seed):
    _, known = draw(seed)
    return lambda plan, mix: mix == known


def asks_for_express(plan, mix):
    return "express" in plan.openings[0].request and not all(member.may_express for member in plan.members)


# How well a seed suits a bug. The best go first, which spares those that cannot show it.
LIKELY = {
    abort_on_timeout_after_a_yes_vote: like_seed(19),
    send_before_the_write_is_durable: faults("crash"),
    recover_without_asking_again: faults("crash"),
    recover_without_resending: like_seed(21),
    approve_without_checking_the_budget: members(lambda member: member.budget in (700, 800)),
    keep_the_hold_on_abort: faults("participant-votes-no"),
    apply_a_repeated_commit_again: faults("phase-two-failure"),
    leave_participants_prepared_on_abort: faults("participant-votes-no"),
    ignore_the_scope: asks_for_express,
    ignore_compliance: members(lambda member: member.blocks or member.holds_above == 300),
    admit_everyone: members(lambda member: member.able is False),
    take_a_resend_for_a_second_move: faults("duplicate"),
    send_in_the_clear: members(lambda member: member.encryption != "off"),
    tell_a_plain_winner_nothing: members(lambda member: member.plain),
    take_a_plain_rejection_for_an_acceptance: members(lambda member: member.plain),
}


@pytest.fixture(scope="module")
def drawn():
    return [draw(seed) for seed in range(SEEDS)]


@pytest.mark.parametrize(
    ("plant", "check"),
    [
        (abort_on_timeout_after_a_yes_vote, "agreement"),
        (send_before_the_write_is_durable, "durability"),
        (recover_without_asking_again, "termination"),
        (recover_without_resending, "agreement"),
        (approve_without_checking_the_budget, "budget"),
        (keep_the_hold_on_abort, "books"),
        (release_the_hold_on_commit, "books"),
        (apply_a_repeated_commit_again, "exactly-once"),
        (leave_participants_prepared_on_abort, "exactly-once"),
        (ignore_the_scope, "authority"),
        (ignore_compliance, "compliance"),
        (admit_everyone, "capability"),
        (forget_the_idempotency_key, "idempotency"),
        (take_a_resend_for_a_second_move, "misconduct"),
        (send_in_the_clear, "encryption"),
        (announce_nothing, "cards"),
        (journal_another_answer_than_was_given, "journals"),
        (raise_on_a_decision, "internal-error"),
        (tell_a_plain_winner_nothing, "acceptances"),
        (take_a_plain_rejection_for_an_acceptance, "sales"),
    ],
)
def test_a_planted_bug_is_caught_by_its_check(monkeypatch, drawn, plant, check):
    seeds = sorted(range(SEEDS), key=lambda seed: -LIKELY[plant](*drawn[seed]) if plant in LIKELY else 0)
    with monkeypatch.context() as planted:
        plant(planted.setattr)
        seed = next((seed for seed in seeds if check in dict(run_seed(seed).violations)), None)
    assert seed is not None
    assert run_seed(seed).violations == []


def test_a_bug_in_a_rare_world_is_caught_there(monkeypatch):
    score_by_price_alone(monkeypatch.setattr)
    runs = (run_seed(seed, plan=WORLDS["second-score"][0](Random(seed))) for seed in range(SEEDS))
    assert any("second-score" in dict(run.violations) for run in runs)
