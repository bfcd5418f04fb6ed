import asyncio
import ssl
from contextlib import suppress

from fipa_negotiation.runtime.servers.certificate import CERTIFICATE, KEY


async def tap(server, seen):
    """A proxy in front of our own server that holds its certificate, and notes what passes each way."""
    towards_client = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    towards_client.load_cert_chain(server.folder / CERTIFICATE, server.folder / KEY)

    async def pump(reader, writer, log):
        with suppress(OSError):
            while data := await reader.read(65536):
                log.extend(data)
                writer.write(data)
        writer.close()

    async def relay(client_in, client_out):
        server_in, server_out = await asyncio.open_connection("127.0.0.1", server.port)
        for question, answer in [(b"'1.0'>", b"features>"), (b"/>", b">")]:
            server_out.write(await client_in.readuntil(question))
            reply = await server_in.readuntil(answer)
            while answer != b">" and b"</" not in reply[-20:]:
                reply += await server_in.readuntil(answer)
            client_out.write(reply)
        await client_out.start_tls(towards_client)
        await server_out.start_tls(ssl.create_default_context(cafile=server.ca_file), server_hostname="localhost")
        seen["up"].append(up := bytearray())
        seen["down"].append(down := bytearray())
        await asyncio.gather(pump(client_in, server_out, up), pump(server_in, client_out, down))

    return await asyncio.start_server(relay, "127.0.0.1", 0)
