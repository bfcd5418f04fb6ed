"""Ed25519 keys and compact JWS."""
