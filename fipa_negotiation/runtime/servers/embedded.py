"""Runs pyjabber on loopback only, as a script in the folder that holds its certificate.

Its defaults would also bind the LAN address, open an admin site, and use a CA whose key is public.
"""

import asyncio
import gc
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType


def _leave_out_migrations() -> None:
    """pyjabber imports Alembic, which is a fifth of its start, and uses it only for a database on disk."""
    for module, name in ("alembic", "command"), ("alembic.config", "Config"):
        sys.modules[module] = ModuleType(module)
        setattr(sys.modules[module], name, None)


def _restart_streams_at_their_header() -> None:
    """pyjabber forgets the old stream a moment after TLS is up. A client that is quicker than that hangs."""
    from pyjabber.network.parsers.XMLParser import XMLParser

    start_element, forget = XMLParser.startElementNS, XMLParser.reset_stack

    def start(parser: object, name: tuple[str, str], *rest: object) -> None:
        if name == ("http://etherx.jabber.org/streams", "stream"):
            forget(parser)
        start_element(parser, name, *rest)

    XMLParser.startElementNS, XMLParser.reset_stack = start, lambda _: None


async def serve(port: int) -> None:
    gc.set_threshold(20_000)  # Little that is imported is garbage.
    _leave_out_migrations()
    import pyjabber.server
    from loguru import logger

    logger.remove()
    logger.add(sys.stderr, level="ERROR")
    pyjabber.server.setup_query_local_ip = lambda: None
    pyjabber.server.ProcessPoolExecutor = ThreadPoolExecutor  # Hashing passwords needs no processes of its own.
    _restart_streams_at_their_header()
    parameters = pyjabber.Parameters(
        host="localhost",
        client_port=port,
        server_port=0,
        database_in_memory=True,
        cert_path=os.getcwd(),
        connection_timeout=3600,
    )
    server = pyjabber.Server(parameters)
    server._host = "127.0.0.1"  # Whatever `localhost` resolves to.
    server._http_server = None
    await server.start()


if __name__ == "__main__":
    asyncio.run(serve(int(sys.argv[1])))
