"""Finds the requests among a pull request's remarks. Who may make one is asked afterwards."""

import re
from collections.abc import Iterator, Sequence

from ratchet_dispatch.outbound.orders import SAME_MOMENT, Remark, Trigger
from ratchet_dispatch.outbound.pulls import Pull

# Code, quotations and hidden text speak of Ratchet, and not to it.
_NOT_SAID = re.compile(
    r"^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)|(`+)[^`\n].*?\2|^[ \t]*>[^\n]*|<!--.*?-->",
    re.S | re.M,
)


def mentions(text: str, name: str) -> bool:
    return bool(re.search(_mention(name), _NOT_SAID.sub(" ", text)))


def requests_in(remarks: Sequence[Remark], pull: Pull, name: str) -> Iterator[Trigger]:
    """One for each comment or review, however many of a review's lines ask for something."""
    theirs = [remark for remark in remarks if not remark.is_ours]
    reviews = [remark for remark in theirs if remark.review and not remark.lines]
    for review in reviews:
        parts = [remark for remark in theirs if _is_part(remark, review)]
        is_whole = review.asks_for_changes or mentions(review.text, name)
        words = [review, *parts] if is_whole else [p for p in parts if mentions(p.text, name)]
        if words:
            yield _request(f"{pull.name} review {review.id}", words, remarks, name)
    for remark in theirs:
        is_alone = remark not in reviews and not any(_is_part(remark, one) for one in reviews)
        if is_alone and mentions(remark.text, name):
            kind = "line" if remark.lines else "comment"
            yield _request(f"{pull.name} {kind} {remark.id}", [remark], remarks, name)


def _is_part(remark: Remark, review: Remark) -> bool:
    """Gitea files a later reply under the review that it answers."""
    is_filed_there = remark.lines and (remark.review, remark.login) == (review.id, review.login)
    return bool(is_filed_there) and remark.time <= review.time + SAME_MOMENT


def _request(key: str, words: Sequence[Remark], remarks: Sequence[Remark], name: str) -> Trigger:
    places = {(one.lines.path, one.lines.last) for one in words if one.lines}
    time = max(one.time for one in words)
    thread = (
        remark
        for remark in remarks
        if remark.lines and (remark.lines.path, remark.lines.last) in places
        if remark not in words and remark.time <= time
    )
    return Trigger(
        key=key,
        action="ask",
        login=words[0].login,
        time=time,
        words=tuple(_without_mention(one, name) for one in words),
        thread=tuple(thread),
    )


def _without_mention(remark: Remark, name: str) -> Remark:
    text = re.sub(rf"{_mention(name)}[,:]?[ \t]*", "", remark.text).strip()
    return remark.model_copy(update={"text": text})


def _mention(name: str) -> str:
    return rf"(?<![^\s(*_])[@/](?i:{re.escape(name)})(?![\w/-]|\.\w)"
