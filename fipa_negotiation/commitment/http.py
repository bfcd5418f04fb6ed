"""A participant behind a URL. Nothing but an explicit yes is a yes, and nothing but a 2xx ends phase two."""

import asyncio
from contextlib import suppress

from fipa_negotiation.commitment.deal import Deal
from fipa_negotiation.commitment.interfaces import Transaction
from fipa_negotiation.errors import UnavailableError
from fipa_negotiation.hooks import PLUGIN_BACKSTOP, Caller, Hook, Reply
from fipa_negotiation.ontology.values import spell, spell_terms
from fipa_negotiation.wire import Json

FORMAT = 1
_PAUSES = (0.1, 0.4, 1.0)  # Brief, since the other side is waiting for the vote.


class HttpParticipant:
    def __init__(self, hook: Hook) -> None:
        self._caller = Caller(hook)

    async def prepare(self, transaction: Transaction) -> bool:
        reply = await self._post_patiently("prepare", transaction)
        vote = reply.json.get("vote") if reply.ok and reply.json else None
        if vote not in ("yes", "no"):
            raise self._unexpected("prepare", reply, 'Answer 200 with {"vote": "yes"} or {"vote": "no"}.')
        return bool(vote == "yes")

    async def commit(self, transaction: Transaction) -> None:
        await self._settle("commit", transaction)

    async def abort(self, transaction: Transaction) -> None:
        await self._settle("abort", transaction)

    async def close(self) -> None:
        await self._caller.close()

    async def _settle(self, phase: str, transaction: Transaction) -> None:
        if not (reply := await self._post(phase, transaction)).ok:
            raise self._unexpected(phase, reply, "Answer 2xx, even to a repeat or an unknown transaction.")

    async def _post_patiently(self, phase: str, transaction: Transaction) -> Reply:
        for pause in _PAUSES:
            with suppress(UnavailableError):
                reply = await self._post(phase, transaction)
                if reply.status != 429 and reply.status < 500:
                    return reply
            await asyncio.sleep(pause)
        return await self._post(phase, transaction)

    async def _post(self, phase: str, transaction: Transaction) -> Reply:
        body = {
            "format": FORMAT,
            "phase": phase,  # The signature does not cover the path.
            "transaction": transaction.id,
            "party": transaction.party,
            "deals": [_describe(deal) for deal in transaction.deals],
        }
        message = f"{transaction.id} {transaction.party} {phase}"
        return await self._caller.post(message, body, timeout=PLUGIN_BACKSTOP, path=phase)

    def _unexpected(self, phase: str, reply: Reply, fix: str) -> UnavailableError:
        cause = f"{self._caller.hook.origin} answered {phase} with {reply.status}{' and no vote' * reply.ok}"
        return UnavailableError("bad-reply", cause, "Check the secret." if reply.status in (401, 403) else fix)


def _describe(deal: Deal) -> Json:
    return {
        "hash": deal.hash,
        "conversation": deal.conversation,
        "ontology": deal.ontology.reference,
        "parties": [{"jid": jid, "role": role} for jid, role in deal.parties.items()],
        "terms": spell_terms(deal.terms),
        "value": None if deal.value is None else spell(deal.value),
        "currency": deal.currency,
        "unsigned_by": list(deal.unsigned_by),
    }
