"""Asking a builder whether it has what a pull request's run needs."""

from ratchet.contracts import Contract


class SelfCheckRequest(Contract):
    """The repositories that it should be able to fetch and push to."""

    urls: tuple[str, ...] = ()


class SelfCheck(Contract):
    """What is wrong with each part. None: it works."""

    git: str | None
    sandbox: str | None
    n8n: str | None
    is_confined: bool  # False: the settings turn the sandbox off.
