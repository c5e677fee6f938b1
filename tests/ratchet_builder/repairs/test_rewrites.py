"""A fix that is remembered as a pattern."""

import pytest

from ratchet.contracts.findings import Diagnostic
from ratchet_builder.repairs.rewrites import rewrite_for, rewritten
from ratchet_repo.snapshot import Snapshot


@pytest.mark.parametrize(
    ("old", "new", "other", "mended"),
    [
        ("for k in d.iteritems():", "for k in d.items():", "x = m.iteritems()", "x = m.items()"),
        ("if a == None:", "if a is None:", "  return b.c == None", "  return b.c is None"),
        ("if a == None:", "if a is None:", "if a == b == None:", None),
        ('say("n" + n)', 'say("n" + str(n))', 'x = "v" + self.v', 'x = "v" + str(self.v)'),
        ("np.float(x)", "float(x)", "y = np.float(z)", "y = float(z)"),
    ],
)
def test_a_mended_line_becomes_a_rewrite_for_others(tmp_path, old, new, other, mended):
    before, after = (Snapshot(tmp_path, frozenset(), {"a.py": t.encode()}) for t in (old, new))
    error = Diagnostic(gate="lint", rule="X", message="", path="a.py", line=1)
    assert rewritten(other, rewrite_for(error, before, after)) == mended
