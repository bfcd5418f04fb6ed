"""`keys`."""

from pathlib import Path
from typing import Annotated

import typer

from fipa_negotiation.cli.output import JsonFlag, command, group

app = group("Make and inspect keys.")


@app.command()
def new(
    name: Annotated[str, typer.Argument(help="Writes NAME.key, which is private, and NAME.pub.")],
    encryption: Annotated[bool, typer.Option("--encryption", help="An X25519 key, to encrypt to.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Make a key pair for a principal, an approver or an agent."""
    with command(as_json) as output:
        from fipa_negotiation.authority.files import write_key, write_public_key
        from fipa_negotiation.documents.writer import refuse_existing
        from fipa_negotiation.signing.box import DecryptionKey
        from fipa_negotiation.signing.keys import PrivateKey

        private, public = (Path(f"{name.removesuffix('.key')}.{suffix}") for suffix in ("key", "pub"))
        refuse_existing(private, public)
        write_key(private, key := DecryptionKey.generate() if encryption else PrivateKey.generate())
        write_public_key(public, key.public)
        output.say(f"Wrote {private} (keep it secret) and {public}.\nFingerprint: {key.public.fingerprint}")
        output.result({"key": str(private), "public_key": str(public), "fingerprint": key.public.fingerprint})


@app.command()
def show(file: Annotated[Path, typer.Argument(help="A .key or .pub file.")], as_json: JsonFlag = False) -> None:
    """Print a key's fingerprint and its public half."""
    with command(as_json) as output:
        from fipa_negotiation.authority.files import is_encryption_key, read_encryption_key, read_public_key
        from fipa_negotiation.wire import to_json

        key = read_encryption_key(file) if is_encryption_key(file) else read_public_key(file)
        output.say(f"Fingerprint: {key.fingerprint}\nPublic key:  {to_json(key.to_jwk())}")
        output.result({"fingerprint": key.fingerprint, "jwk": key.to_jwk()})
