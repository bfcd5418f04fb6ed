"""Many negotiations, played without signing, encoding or a journal."""
