"""The two ways to negotiate as a SPADE agent. This is the one place that reaches into SPADE."""

import asyncio
from typing import Any

from spade.agent import Agent
from spade.behaviour import CyclicBehaviour

from fipa_negotiation.errors import InputError
from fipa_negotiation.runtime.config import AgentConfig
from fipa_negotiation.runtime.negotiator import Negotiator
from fipa_negotiation.runtime.xmpp.connection import Connection
from fipa_negotiation.runtime.xmpp.shortcuts import expect_client
from fipa_negotiation.runtime.xmpp.transport import XmppTransport


class XmppAgent(Negotiator, Agent):  # type: ignore[misc]
    def __init__(self, config: AgentConfig) -> None:
        if config.login is None:
            raise InputError("missing-key", "the agent has no password to log in with", "Set `password_env`.")
        Negotiator.__init__(self, config)
        self._login = config.login
        self._connection: Connection | None = None
        loop, policy = _running_loop(), asyncio.get_event_loop_policy()
        Agent.__init__(self, config.jid, config.login.password, config.login.port, verify_security=True)
        # SPADE hands messages between agents of one process directly. Ours must cross the server.
        self.container.unregister(self.jid)
        if loop:
            # SPADE has installed uvloop's policy, under which a loop of asyncio's own cannot start a subprocess.
            asyncio.set_event_loop_policy(policy)
            self._use(loop)

    async def start(self, auto_register: bool | None = None) -> None:
        """Log in, or raise `UnavailableError` within seconds. It registers an account only if told to."""
        if self._connection:
            raise InputError("in-use", f"{self.jid} is running already", "Stop it first.")
        self._use(asyncio.get_running_loop())
        self.container.register(_StandIn(self))
        expect_client(str(self.jid))
        try:
            await Agent.start(self, self._login.register if auto_register is None else auto_register)
        except BaseException:
            try:
                if self._host:  # A wrong password must not withdraw from the conversations that were resumed.
                    await self.drain(0)
            finally:
                await self.stop()
            raise

    async def stop(self) -> None:
        self.container.unregister(_StandIn(self).jid)
        try:
            await self._detach(self._log_out)
        finally:
            for behaviour in self.behaviours:
                behaviour.kill()
            if self.web.is_started():
                await self.web.runner.cleanup()
            await self._log_out()
            self._alive.clear()

    async def _log_out(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            await connection.close()

    def _use(self, loop: asyncio.AbstractEventLoop) -> None:
        """SPADE's container holds on to the first loop that it ever saw."""
        self.set_loop(loop)
        asyncio.set_event_loop(loop)

    async def _async_connect(self) -> None:
        # In this order, so that no stored message is missed, and none is taken before TLS is verified.
        XmppTransport(self.client, self._attach)
        self._connection = Connection(self.client, self._login, self._logged_in)
        self.client.add_event_handler("message", self._message_received)
        await self._connection.open()

    def _logged_in(self) -> None:
        self._hosted().reconnected()


class _StandIn:
    """Has `spade.run()` stop an agent at exit, under a name that no message can be addressed to."""

    def __init__(self, agent: XmppAgent) -> None:
        self.jid, self.stop = f"negotiating {agent.jid}", agent.stop

    def set_container(self, _: object) -> None:
        pass

    set_loop = set_container


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


class XmppBehaviour(Negotiator, CyclicBehaviour):  # type: ignore[misc]
    def __init__(self, config: AgentConfig) -> None:
        Negotiator.__init__(self, config)
        CyclicBehaviour.__init__(self)
        self._transport: XmppTransport | None = None
        self._killed = asyncio.Event()
        self._closing: asyncio.Task[None] | None = None

    def set_agent(self, agent: Any) -> None:
        if agent.jid.bare != self._config.jid:
            cause = f"the token is for {self._config.jid}, but the agent is {agent.jid.bare}"
            raise InputError("wrong-agent", cause, "Issue a token for this agent's JID.")
        if self.is_killed():
            raise InputError("stopped", "this behaviour has been stopped", "Make a new one.")
        super().set_agent(agent)

    def match(self, message: object) -> bool:
        return False  # Its messages never reach SPADE's dispatch, and it takes nobody else's.

    def start(self) -> None:
        # Here rather than in on_start(), so that it can negotiate as soon as the agent has started.
        self._transport = XmppTransport(self.agent.client, self._attach)
        super().start()

    def kill(self, exit_code: object = None) -> None:
        super().kill(exit_code)
        self._killed.set()

    async def run(self) -> None:
        try:
            await self._killed.wait()
        finally:  # Also when cancelled, which SPADE would swallow and call run() again.
            await self.stop()

    async def on_end(self) -> None:
        await self.stop()  # SPADE skips run() for a behaviour that is killed before its first turn.

    async def stop(self) -> None:
        """Stop negotiating, and wait until the journal is closed. Call it before stopping the agent."""
        self.kill()
        self._closing = self._closing or asyncio.create_task(self._close())
        await asyncio.shield(self._closing)

    async def _close(self) -> None:
        try:
            await self._detach()
        finally:
            if self._transport:
                self._transport.close()
