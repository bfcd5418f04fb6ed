from fipa_negotiation.audit.thread import pack, unpack
from fipa_negotiation.audit.verify import Verifier


def verify_packing(rows):
    """Verify a record, putting every open conversation away and taking it out again before each entry."""
    verifier = Verifier(None)
    held, known = verifier._threads.held, verifier.identities

    def interrupted():
        for row in rows:
            held.update({name: unpack(known, pack(known, thread)) for name, thread in held.items()})
            yield row

    return verifier.read(interrupted(), with_private=False)
