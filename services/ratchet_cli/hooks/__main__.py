"""`python -P -m ratchet_cli.hooks AGENT prompt|stop`, which `agent connect` puts in users' files.

It runs at every turn, so nothing here loads a service, pydantic or the command line's library.
It always ends with status 0: to most agents, 2 means "go on".
"""

import json
import os
import sys

from ratchet.errors import failure_of
from ratchet_cli.hooks.agents import AGENTS, Answer
from ratchet_cli.hooks.event import read_event
from ratchet_cli.hooks.prompt import on_prompt
from ratchet_cli.hooks.stop import on_stop
from ratchet_cli.hooks.wording import not_judged


def main(name: str, moment: str) -> None:
    agent, answer = AGENTS[name], Answer()
    try:
        event = read_event(sys.stdin.buffer.read(), name)
        agent = AGENTS[event.agent]
        if os.environ.get("RATCHET_IS_JUDGING"):  # The agent is a run's author.
            pass
        elif moment == "prompt":
            on_prompt(event)
        elif not event.is_interrupted:
            answer = on_stop(event)
    except Exception as error:
        answer = Answer(notice=not_judged(failure_of(error)[1]))
    print(answer.notice, end="\n" * bool(answer.notice), file=sys.stderr)
    print(json.dumps(agent.at_prompt if moment == "prompt" else agent.output(answer)))


if __name__ == "__main__":
    main(*sys.argv[1:])
