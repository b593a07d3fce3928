"""Who delegated."""

from attrs import frozen


@frozen
class Lead:
    """The host that the lead runs in and its chat there. Both are None for a person at a shell."""

    host: str | None = None
    chat: str | None = None
