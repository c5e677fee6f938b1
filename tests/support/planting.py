"""Made-up secrets, and the security gate run on texts. No key is written out in the tests."""

import random
import string

from ratchet.contracts.card import Card
from ratchet.contracts.security import FileChange, Policy, ScanRequest
from ratchet.settings.load import load_settings
from ratchet_security.scan import scan


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "7" + "".join(random.Random(length).choices(alphabet, k=length - 1))


ANTHROPIC = f"sk-ant-api03-{noise(93)}AA"
PASSWORD = noise(14)  # No shape gives it away, so only the gate's finding can have it masked.


def scanned(after, before=None, constraints=(), checkout=None, **policy):
    before = before or {}
    files = [FileChange(path=p, before=before.get(p), after=after.get(p)) for p in before | after]
    request = ScanRequest(
        files=files,
        policy=Policy(**policy),
        card=Card(goals="Add", constraints=constraints),
        checkout=checkout and str(checkout),
    )
    return scan(request, load_settings()).report


def places(report, check=None):
    return [(f.rule, f.path, f.line) for f in report.findings if check in (None, f.check)]
