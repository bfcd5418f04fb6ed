"""Reloads an agent when it is asked to, or when its files change. A reload that fails changes nothing."""

import asyncio
from pathlib import Path

from fipa_negotiation.authority.files import opening_path
from fipa_negotiation.errors import NegotiationError
from fipa_negotiation.scenario.agent_spec import AgentSpec
from fipa_negotiation.scenario.config import AgentFile
from fipa_negotiation.views.journals import Stamp, stamp
from fipa_negotiation.web.logs import configure_logs, error_fields, log
from fipa_negotiation.web.served import ServedAgent
from fipa_negotiation.wire import format_instant

NEEDS_RESTART = (
    "jid",
    "password_env",
    "server",
    "key",
    "approver",
    "store",
    "participants",
    "api",
    "webhooks",
    "max_aborts_per_hour",
)
_PAUSE = 0.5
# The cause of any other error may quote the file, and so a price or a bound.
_QUOTES_NOTHING = (
    "needs-restart",
    "no-file",
    "stale-revocations",
    "token-expired",
    "token-not-yet-valid",
    "token-revoked",
    "wrong-agent",
    "wrong-key",
)


class Reloader:
    def __init__(self, file: AgentFile, path: Path) -> None:
        """Make it before the agent reads its files, so that no change falls in between."""
        self._path, self._started = path.absolute(), file.spec
        self.spec = file.spec
        """As it was at the last reload that worked."""
        self._tried = self._stamps(file.spec)
        self._asked = False

    def ask(self) -> None:
        self._asked = True

    async def run(self, agent: ServedAgent) -> None:
        before = self._tried
        while True:
            await asyncio.sleep(_PAUSE)
            # A token and its opening are replaced one after the other, so wait until the files are at rest.
            now = self._stamps(self.spec)
            changed, before = now == before and now != self._tried, now
            if (changed or self._asked) and not agent._hosted().error:
                self._reload(agent, "signal" if self._asked else "files")

    def _reload(self, agent: ServedAgent, trigger: str) -> None:
        self._asked, self._tried = False, self._stamps(self.spec)
        try:
            spec = AgentFile.read(self._path).spec
            stamps = self._stamps(spec)
            agent.reload()
        except NegotiationError as error:
            if error is agent._hosted().error:
                self.ask()
            withheld = {"cause": None, "fix": "Run `fipa-negotiation validate` on the configuration."}
            fields = error_fields(error) | ({} if error.code in _QUOTES_NOTHING else withheld)
            log("reload-failed", "error", trigger=trigger, **fields)
        except Exception as error:  # A plug-in's file may raise anything.
            log("reload-failed", "error", trigger=trigger, code="failed", exception=type(error).__name__)
        else:
            self.spec, self._tried = spec, stamps
            configure_logs(spec.log)
            chain = agent._config.mandate.chain
            log("reloaded", trigger=trigger, token=chain.id[:12], expires=format_instant(agent.token_expires))
            if keys := [key for key in NEEDS_RESTART if getattr(spec, key) != getattr(self._started, key)]:
                log("needs-restart", "warning", keys=keys)

    def _stamps(self, spec: AgentSpec) -> list[Stamp]:
        token, *others = (self._path.parent / name for name in (spec.token, spec.trust, *spec.revocations))
        return [stamp(path) for path in (token, opening_path(token), *others)]
