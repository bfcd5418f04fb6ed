"""Real nodes, journals, approvers and participants, on a network and a clock that the test controls."""

import asyncio
import secrets
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from fipa_negotiation.acl.kinds import read_content
from fipa_negotiation.audit.replay import replay
from fipa_negotiation.audit.verify import Verifier
from fipa_negotiation.authority.files import read_key
from fipa_negotiation.commitment.approver import accounts
from fipa_negotiation.protocols.questions import Draw, Drawn, ForStrategy
from fipa_negotiation.runtime.cards import Kind, every, negotiation_id
from fipa_negotiation.runtime.config import World
from fipa_negotiation.runtime.desk import Desk
from fipa_negotiation.runtime.node import Node
from fipa_negotiation.runtime.orders import Orders
from fipa_negotiation.runtime.profiles import Instruction
from fipa_negotiation.runtime.proofs.exhibitor import exhibit
from fipa_negotiation.runtime.rulings import Ruling, draft_ruling
from fipa_negotiation.runtime.strategist import Strategist
from fipa_negotiation.scenario import provision
from fipa_negotiation.scenario.bus import Bus
from fipa_negotiation.scenario.load import load_scenario
from fipa_negotiation.store import journal
from fipa_negotiation.store.books import Books
from fipa_negotiation.wire import dump


class Seat:
    def __init__(self, config, net):
        self.config, self.jid, self.net = replace(config, world=World(lambda: net.now)), config.jid, net
        self.books = Books(config.approver.books)
        self.entries, self.results = [], []
        self.handlers, self.replies = {}, {}
        if any(party.spec.capability for party in net.scenario.parties.values()):
            self.handlers["capability"] = partial(exhibit, self)
        self._start()

    def _start(self):
        self.journal, self.strategists = journal.Journal(self.config.store, self.jid), {}
        self.desk = Desk(self.config, self)
        self.node = Node(self.config, self.journal, self.net.now, self.handlers)

    def stop(self):
        self.journal.close()
        self.net.loop.run_until_complete(self.desk.close())

    def restart(self, **changes):
        """As after kill -9: whatever was not written is gone."""
        self.stop()
        self.net.parked = [parked for parked in self.net.parked if self.net[parked[0]] is not self]
        self.config = replace(self.config, **changes)
        self._start()
        return self.net.run()

    def enquire(self, peer, protocol, action, body, timeout=10):
        """Run the network, and the clock if need be, until the enquiry has ended."""
        name = self.node.asker.ask(peer, protocol, action, body, timeout, self.net.now)
        self.net.run()
        while name not in self.replies:
            self.net.advance(0.5)
        if isinstance(reply := self.replies.pop(name), Exception):
            raise reply
        return reply

    async def ask(self, *arguments):
        return self.enquire(*arguments)

    def at_node(self, action):
        return action(self.node, self.net.now)

    @property
    def principal_key(self):
        return read_key(self.config.approver.books.with_name("principal.key"))

    @property
    def summary(self):
        return self.journal.get(Kind.NEGOTIATION, negotiation_id(self.net.conversation)).body

    def items(self, pending=True):
        return [card.body for card in every(self.journal.cards, Kind.REVIEW, pending=pending)]

    def rule(self, verdict, signed=True, **amended):
        """Rule on the newest pending item, and return the agent's answer."""
        wish = Ruling(item=self.items()[-1]["id"], verdict=verdict, reviewer="test", amended=amended)
        key = self.principal_key if signed else None
        return self.order(dump(draft_ruling(wish, self.journal.get, self.config.mandate, key, self.net.now)))

    def order(self, body):
        Orders(self.node).carry_out(name := secrets.token_hex(8), body, self.net.now)
        self.net.run()
        card = self.journal.get(Kind.ANSWER, name)
        return card and card.body

    @property
    def outcome(self):
        return self.results[-1].outcome if self.results else None

    @property
    def terms(self):
        return [dict(deal.terms) for deal in self.results[-1].deals]

    def codes(self, kind):
        return [((entry.data or {}) | (entry.private or {}))["code"] for entry in self.entries if entry.kind == kind]

    def balance(self):
        balance = self.books.balance(accounts(self.config.mandate, self.net.now)[-1])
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
        others = [other.jid for other in self.seats.values() if other is not seat]
        mediator = others.pop() if scenario.mediator else None
        alternates = [self[name].jid for name in scenario.alternates]
        instruction = Instruction(
            mediator=mediator,
            counterparties=[jid for jid in others if jid not in alternates],
            alternates=alternates,
            protocol=scenario.protocol,
            request=dict(scenario.request),
            reserve=scenario.reserve,
            settings=scenario.settings,
        )
        self.conversation = seat.node.open(instruction, None, self.now)
        return self.run()

    def run(self):
        while any([self._turn(name, seat) for name, seat in self.seats.items()]) or self.wire:  # noqa: C419
            if self.wire:
                self.deliver(self.wire.popleft())
        return self

    def deliver(self, frame, body=None):
        envelope = frame.envelope
        self[envelope.receiver.partition("@")[0]].node.receive(
            body or frame.box or frame.jws, envelope.sender, self.now
        )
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
            timers += [(seat.node.asker.wake_at, name, "") for name, seat in self.seats.items()]
            due = min((timer for timer in timers if timer[0] is not None and timer[0] <= end), default=None)
            if due is None:
                self.now = end
                return self
            self.now = max(self.now, -(-due[0] * 1000 // 1) / 1000)
            node = self[due[1]].node
            node.wake(due[2], self.now) if due[2] else node.asker.wake(self.now)
            self.run()

    def command(self, name, event):
        self[name].node.command(self.conversation, event, self.now)
        return self.run()

    def label(self, frame):
        envelope = frame.envelope
        ontology = self.scenario.ontology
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
        ontology = self.scenario.ontology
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
        for name, case, ask in self.parked:
            self._answer(self[name], case, ask)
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
                seat.stop()
                seat.books.close()
            self.loop.close()

    def _turn(self, name, seat):
        output, batch = seat.node.take(), seat.journal.take()
        if not batch.empty:
            assert journal.write([batch]) == [None]
            seat.journal.written(batch)
        seat.entries += output.entries
        seat.results += output.results
        seat.replies |= output.replies
        for frame in output.frames:
            self.sent.append(frame)
            (self.held if self.hold(self.label(frame)) else self.wire).append(frame)
        for case, ask in output.asks:
            if self.park(name, type(ask.question).__name__):
                self.parked.append((name, case, ask))
            else:
                self._answer(seat, case, ask)
        for query, transaction, _ in output.queries:
            if decision := self._await(seat.desk.presume_abort(seat.config.mandate, transaction)):
                seat.node.strays.tell_abort(query, transaction, decision, self.now)
        for handler, enquiry in output.enquiries:
            try:
                outcome = self._await(handler(enquiry))
            except Exception as error:
                outcome = error
            seat.node.answerer.finish(enquiry, outcome, self.now)
        return bool(output.asks or output.queries or output.enquiries)

    def _await(self, work):
        """A desk that makes an enquiry runs the network from inside the loop, which cannot be entered twice."""
        if not self.loop.is_running():
            return self.loop.run_until_complete(work)
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, work).result()

    def _answer(self, seat, case, ask):
        question = ask.question
        if isinstance(question, Draw):
            answer = Drawn(tuple(secrets.token_hex(16) for _ in range(question.count)))
        elif isinstance(question, ForStrategy):
            if case.id not in seat.strategists:
                seat.strategists[case.id] = Strategist.of(case)
            strategist = seat.strategists[case.id]
            answer = (
                self._await(strategist.choose(question)) if strategist.plugin.model else strategist.choose_now(question)
            )
        else:
            answer = self._await(seat.desk.answer(case, question, lambda cause, detail: None))
        seat.node.answer(case.id, ask.number, answer, self.now)
