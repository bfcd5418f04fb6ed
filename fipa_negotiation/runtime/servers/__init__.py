"""Throw-away XMPP servers on loopback."""
