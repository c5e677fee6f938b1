"""The authors, the most particular first."""

from ratchet_builder.authors.agent.author import AgentAuthor
from ratchet_builder.authors.conflicts import ConflictAuthor
from ratchet_builder.authors.external.author import OutsideAuthor
from ratchet_builder.authors.lines.author import LineAuthor
from ratchet_builder.authors.one_shot import OneShotAuthor
from ratchet_builder.authors.protocol import Author, AuthorContext

_AUTHORS: tuple[type[Author], ...] = (
    ConflictAuthor,
    OutsideAuthor,
    AgentAuthor,
    LineAuthor,
    OneShotAuthor,
)


def author_for(context: AuthorContext) -> Author:
    return next(author for kind in _AUTHORS if (author := kind.suited_to(context)))
