"""Real nodes, journals, approvers and participants, on a network and a clock that the test controls."""

import asyncio
import secrets
import time
from collections import deque
from dataclasses import replace

from fipa_negotiation.acl.content import read_content
from fipa_negotiation.audit.replay import replay
from fipa_negotiation.audit.verify import Verifier
from fipa_negotiation.commitment.approver import Approver, accounts
from fipa_negotiation.protocols.questions import Draw, Drawn, ForStrategy
from fipa_negotiation.runtime.desk import Desk
from fipa_negotiation.runtime.node import Node
from fipa_negotiation.runtime.strategist import Strategist
from fipa_negotiation.scenario import provision
from fipa_negotiation.scenario.bus import Bus
from fipa_negotiation.scenario.load import load_scenario
from fipa_negotiation.store import journal
from fipa_negotiation.store.books import Books


class Seat:
    def __init__(self, config, net):
        self.config, self.jid = config, config.jid
        self.journal, self.books = journal.Journal(config.store, config.jid), Books(config.books)
        self.approver = Approver(config.approver_key, self.books, config.trust)
        self.desk = Desk(config, self.approver, lambda: net.now)
        self.node = Node(config, self.journal, net.now)
        self.entries, self.results, self.strategists = [], [], {}

    @property
    def outcome(self):
        return self.results[-1].outcome if self.results else None

    @property
    def terms(self):
        return [dict(deal.terms) for deal in self.results[-1].deals]

    def codes(self, kind):
        return [(entry.data or entry.private)["code"] for entry in self.entries if entry.kind == kind]

    def balance(self):
        balance = self.books.balance(accounts(self.config.mandate, time.time())[-1])
        return balance.spent, balance.held


class Net:
    def __init__(self, scenario, folder):
        self.scenario, self.now = load_scenario(scenario), float(int(time.time()))
        self.run_dir = provision.claim(folder, self.scenario)
        configs = provision.provision(self.scenario, Bus("memory"), self.scenario.seed, self.run_dir)
        self.seats = {name: Seat(config, self) for name, config in configs.items()}
        self.loop = asyncio.new_event_loop()
        self.wire, self.sent, self.held, self.parked = deque(), [], [], []
        self.hold = lambda label: False
        """Frames whose label this picks are kept in `held`, not delivered."""
        self.park = lambda name, question: False
        self.honest = set(self.seats)
        self.conversation = None

    def __getitem__(self, name):
        return self.seats[name]

    def open(self):
        scenario, seat = self.scenario, self[self.scenario.initiator]
        self.conversation = f"{seat.jid}/{secrets.token_hex(16)}"
        setup = replace(
            seat.node.setup(self.conversation, scenario.protocol, initiator=True),
            counterparties=tuple(other.jid for other in self.seats.values() if other is not seat),
            request=scenario.request,
            reserve=None if scenario.reserve is None else {"price": scenario.reserve},
        )
        seat.node.open(setup, self.now)
        return self.run()

    def run(self):
        while any([self._turn(name, seat) for name, seat in self.seats.items()]) or self.wire:  # noqa: C419
            if self.wire:
                self.deliver(self.wire.popleft())
        return self

    def deliver(self, frame, body=None):
        envelope = frame.envelope
        self[envelope.receiver.partition("@")[0]].node.receive(body or frame.jws, envelope.sender, self.now)
        return self

    def release(self):
        self.hold = lambda label: False
        self.wire.extend(self.held)
        self.held.clear()
        return self.run()

    def advance(self, seconds):
        end = self.now + seconds
        while True:
            timers = [(c.wake_at, name, id_) for name, s in self.seats.items() for id_, c in s.node.clerks.items()]
            due = min((timer for timer in timers if timer[0] is not None and timer[0] <= end), default=None)
            if due is None:
                self.now = end
                return self
            self.now = max(self.now, -(-due[0] * 1000 // 1) / 1000)
            self[due[1]].node.wake(due[2], self.now)
            self.run()

    def command(self, name, event):
        self[name].node.command(self.conversation, event, self.now)
        return self.run()

    def label(self, frame):
        envelope = frame.envelope
        ontology = self[self.scenario.initiator].config.profile.ontology
        act = read_content(envelope.performative, envelope.content, ontology).act
        return f"{envelope.sender.partition('@')[0]}>{envelope.receiver.partition('@')[0]} {act}"

    def transcript(self, party=""):
        """Each move once, in the order sent."""
        moves = {frame.jws: frame for frame in self.sent if frame.envelope.seq}
        return [label for frame in moves.values() if party in (label := self.label(frame))]

    def last(self, label):
        return next(frame for frame in reversed(self.sent) if self.label(frame) == label)

    def content(self, label):
        envelope = self.last(label).envelope
        ontology = self[self.scenario.initiator].config.profile.ontology
        return read_content(envelope.performative, envelope.content, ontology)

    def resign(self, frame, content=None, **changes):
        """What a cheat who holds the sender's key can make of a frame."""
        name = frame.envelope.sender.partition("@")[0]
        self.honest.discard(name)
        envelope = replace(frame.envelope, content=frame.envelope.content | (content or {}), **changes)
        return self[name].node.outbox.sign(envelope)

    def forge(self, sender, receiver, content):
        """The next move in a party's chain, made behind the back of its table."""
        conversation = self[sender].node.clerks[self.conversation].conversation
        self.honest.discard(sender)
        return self[sender].node.outbox.sign(conversation.envelope(self[receiver].jid, content, self.now))

    def answer_parked(self):
        self.park = lambda name, question: False
        for name, conversation, ask in self.parked:
            self._answer(self[name], conversation, ask)
        self.parked.clear()
        return self.run()

    def audit_and_close(self):
        self.run()
        try:
            with journal.Store(self.run_dir.store) as store:
                for name in self.honest:
                    seat = self[name]
                    assert "internal-error" not in seat.codes("exception")
                    Verifier(seat.config.trust).read(store.rows(seat.jid), with_private=True)
                    replayed = {played.conversation: played.outcome for played in replay(store.rows(seat.jid))}
                    assert {r.conversation: r.outcome for r in seat.results}.items() <= replayed.items()
        finally:
            for seat in self.seats.values():
                for resource in (seat.journal, seat.books, seat.desk):
                    resource.close()
            self.loop.close()

    def _turn(self, name, seat):
        output, batch = seat.node.outbox.take(), seat.journal.take()
        if batch.entries:
            assert journal.write([batch]) == [None]
            seat.journal.written(batch)
        seat.entries += output.entries
        seat.results += output.results
        for frame in output.frames:
            self.sent.append(frame)
            (self.held if self.hold(self.label(frame)) else self.wire).append(frame)
        for conversation, ask in output.asks:
            if self.park(name, type(ask.question).__name__):
                self.parked.append((name, conversation, ask))
            else:
                self._answer(seat, conversation, ask)
        for query, transaction in output.orphans:
            decision, commit = seat.approver.decide(transaction, False, (), self.now)
            if not commit:
                seat.node.tell_abort(query, transaction, decision, self.now)
        return bool(output.asks or output.orphans)

    def _answer(self, seat, conversation, ask):
        question = ask.question
        if isinstance(question, Draw):
            answer = Drawn(tuple(secrets.token_hex(16) for _ in range(question.count)))
        elif isinstance(question, ForStrategy):
            if conversation.id not in seat.strategists:
                seat.strategists[conversation.id] = Strategist(seat.config.profile, conversation.setup)
            answer = seat.strategists[conversation.id].choose_now(question)
        else:
            answer = self.loop.run_until_complete(seat.desk.answer(question, lambda cause, detail: None))
        seat.node.answer(conversation.id, ask.number, answer, self.now)
