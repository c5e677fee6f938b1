"""The docs cache against the real Python manual, on loopback."""

import pytest

from benchmarks.docs_answers import grade
from benchmarks.docs_manual import docs_service, look_up, served_manual
from benchmarks.docs_questions import TUNING

pytestmark = [pytest.mark.real(component="docs-cache"), pytest.mark.anyio]


@pytest.fixture
async def service(home):
    with served_manual() as origin:
        async with docs_service(home, origin) as client:
            yield client


async def test_18_of_20_questions_get_their_section_with_its_signature_intact(service):
    rows = [await grade(service, question) for question in TUNING]
    missed = [row for row in rows if not row["rank"]]
    assert len(rows) == 20 and len(missed) <= 2, missed


async def test_a_symbol_is_found_at_the_installed_version(service):
    found = await look_up(service, symbol="textwrap.shorten", library="python", version="3.11.7")
    (extract,) = found.extracts
    assert extract.url.endswith("/3.11/library/textwrap.html#textwrap.shorten")
    assert extract.text.startswith("textwrap.shorten(text, width, *, fix_sentence_endings=False,")
