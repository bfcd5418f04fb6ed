"""`sweep`."""


def sweep() -> None:
    raise NotImplementedError
