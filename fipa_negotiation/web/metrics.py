"""An agent's Prometheus metrics. Every label's values come from this program or its configuration."""

from collections.abc import Iterator
from functools import partial

from prometheus_client import CollectorRegistry, Counter, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from fipa_negotiation.errors import NegotiationError
from fipa_negotiation.protocols.catalog import PROTOCOLS
from fipa_negotiation.runtime.outbox import Output
from fipa_negotiation.web.office import NOT_OPEN, Office
from fipa_negotiation.web.served import ServedAgent

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_PREFIX = "fipa_negotiation_"


class Metrics(Collector):
    def __init__(self, agent: ServedAgent, office: Office) -> None:
        self._agent, self._office, self._registry = agent, office, CollectorRegistry()
        self._pending: list[str] | None = []
        counter = partial(Counter, namespace=_PREFIX.rstrip("_"), registry=self._registry)
        self._outcomes = counter("outcomes", "Outcomes reported.", ["protocol", "outcome"])
        self._messages = counter("messages", "Moves journalled.", ["direction"])
        self._refusals = counter("refusals", "Refusals journalled.", ["code"])
        self._faults = counter("exceptions", "Exceptions journalled.", ["code"])
        self._misconduct = counter("misconduct", "Proofs of misconduct journalled.")
        # A series that starts at 1 shows no increase.
        for protocol in PROTOCOLS:
            for outcome in NOT_OPEN:
                self._outcomes.labels(protocol, outcome)
        self._moves = {kind: self._messages.labels(kind) for kind in ("sent", "received", "plain-out", "plain-in")}
        ProcessCollector(registry=self._registry)
        self._registry.register(self)
        agent._watchers.append(self._released)

    async def render(self) -> bytes:
        try:
            self._pending = await self._office.pending_codes()
        except NegotiationError:  # While the store is down they are unknown, which is not zero.
            self._pending = None
        return generate_latest(self._registry)

    def collect(self) -> Iterator[Metric]:
        agent, checks = self._agent, self._agent.checks()
        actor = agent._hosted().actor
        yield _gauge("connected", "1 while it is logged in.", agent.connected)
        yield _gauge("store_up", "1 while its store works.", checks["store"] == "ok")
        yield _gauge("approver_up", "1 while its approver answers.", checks["approver"] == "ok")
        yield _gauge("token_valid", "1 while its token is in force.", checks["token"] == "ok")
        yield _gauge("token_expiry_timestamp_seconds", "When its token expires.", agent.token_expires)
        yield _gauge("draining", "1 while it is stopping.", agent.draining)
        yield _gauge("open_conversations", "Conversations held in memory.", len(actor.node.clerks))
        yield _gauge("mailbox_messages", "Messages that wait for a turn.", len(actor.mailbox))
        yield CounterMetricFamily(
            f"{_PREFIX}mailbox_dropped", "Messages lost to a full mailbox.", actor.mailbox.dropped
        )
        backlog = GaugeMetricFamily(f"{_PREFIX}webhook_backlog", "Undelivered events.", labels=["subscriber"])
        for subscriber, count in agent._webhooks.backlog.items() if agent._webhooks else ():
            backlog.add_metric([subscriber], count)
        yield backlog
        if (codes := self._pending) is not None:
            yield _gauge("pending_reviews", "Review items that wait for a person.", len(codes))
            yield _gauge("in_doubt", "Transactions in doubt.", codes.count("in-doubt"))

    def _released(self, output: Output) -> None:
        for result in output.results:
            self._outcomes.labels(result.protocol, result.outcome).inc()
        for entry in output.entries:
            if entry.kind in self._moves:
                self._moves[entry.kind].inc()
            elif entry.kind in ("refused", "exception") and entry.data:
                (self._refusals if entry.kind == "refused" else self._faults).labels(entry.data["code"]).inc()
            elif entry.kind == "misconduct":
                self._misconduct.inc()


def _gauge(name: str, text: str, value: float) -> Metric:
    return GaugeMetricFamily(_PREFIX + name, text, value)
