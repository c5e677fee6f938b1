"""The triggers in a commit message, such as `agent:run SLUG`."""

import re

from ratchet.contracts.pushes import RUN_TRAILER

_DIRECTIVE = re.compile(r"(?<![\w`])(agent:(?:run|fix))[ \t]+(\w(?:[\w.-]{0,98}\w)?)")


def directives_in(message: str) -> list[tuple[str, str]]:
    """Each one's label and slug. Ratchet's own commits have none."""
    return [] if re.search(rf"(?m)^{RUN_TRAILER}: ", message) else _DIRECTIVE.findall(message)
