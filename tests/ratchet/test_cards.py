import pytest

from ratchet.cards import card_in_markdown, find_card, load_card
from ratchet.contracts.card import Card
from ratchet.errors import InputError
from ratchet_repo.projects.file_roles import matches
from tests.support.places import ROOT

CLEAN = 'name: Café\ngoals:\n  - "Add it"\nallowedPaths:\n  - src/**\nweb: on\n'
JSON = '{"name": "Café", "goals": ["Add it"], "allowedPaths": ["src/**"], "web": true}'
CARD = Card(name="Café", goals=("Add it",), allowed_paths=("src/**",), web=True)
SAVED = {
    "crlf.yaml": CLEAN.replace("\n", "\r\n").encode(),
    "cr.yaml": CLEAN.replace("\n", "\r").encode(),
    "bom.yml": CLEAN.encode("utf-8-sig"),
    "utf16.yaml": CLEAN.encode("utf-16"),
    "utf16-unmarked.yaml": CLEAN.encode("utf-16-le"),
    "windows.yaml": CLEAN.encode("cp1252"),
    "pasted.yaml": f"```yaml\n{CLEAN}```\n".replace(" ", "\xa0").encode(),
    "tabs.yaml": CLEAN.replace("  -", "\t-").encode(),
    "snake.yaml": CLEAN.replace("allowedPaths", "allowed_paths").encode(),
    "strings.yaml": "name: Café\ngoals: Add it\nallowedPaths: .\\src\\**\nweb: true".encode(),
    "empty-values.yaml": f"---\n{CLEAN}tests:\nrisks: []\ncontext: ~\nkind: ''\n---\n".encode(),
    "plain.json": JSON.encode(),
    "edited.json": (
        "// A card\n" + JSON.replace("]", ",]").replace("}", ', "tests": null,}')
    ).encode(),
    "front.md": f"---\n{CLEAN}---\n".encode(),
    "fenced.md": f"Please:\n\n```sh\nmake\n```\n\n```yaml\n{CLEAN}```\n".encode(),
}


def load(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    return load_card(tmp_path / name)


@pytest.mark.parametrize("name", SAVED)
def test_a_card_as_people_save_it_reads_like_a_clean_one(tmp_path, name):
    assert load(tmp_path, name, SAVED[name]) == CARD


def test_every_field_is_read_and_survives_being_stored(tmp_path):
    card = load_card(ROOT / "examples/cards/archive-invoices.yaml")
    empty = "depends_on", "follow_ups", "mend"
    assert card.model_fields_set == set(Card.model_fields) - {"schema_version", *empty}
    assert load(tmp_path, "card.json", card.model_dump_json().encode()) == card


def test_text_that_yaml_would_convert_stays_as_written(tmp_path):
    card = load(tmp_path, "a.yaml", b"name: 1.10\ngoals: [no, 2026-01-02]\n")
    assert (card.name, card.goals) == ("1.10", ("no", "2026-01-02"))


def test_the_text_below_front_matter_is_context(tmp_path):
    assert load(tmp_path, "a.md", b"---\ngoals: Go\n---\n\nBecause.\n").context == "Because."


def test_a_card_in_a_comment_of_a_description_template_is_ignored():
    assert card_in_markdown(f"<!--\n```\ngoals: Sample\n```\n-->\n```\n{CLEAN}```", "it") == CARD


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "goals: a\nalowedPaths: b\n",
            r'a\.yaml:2: unknown field "alowedPaths"\. Did you mean "allowedPaths"\?',
        ),
        ("name: a\n", '"goals" is required'),
        ("goals:\n  -\n", '"goals" is required'),
        ("# Nothing\n", "the card is empty"),
        ("- a\n", "a mapping of fields"),
        ("goals: a\ngoals: b\n", ':2: "goals" is given twice'),
        ('{"goals": "a", "goals": "b"}', '"goals" is given twice'),
        ("goals: a\nnonGoals: b\nnon_goals: c\n", ':3: "non_goals" repeats "nonGoals"'),
        ("goals:\n  - Fix: the sum\n", 'colon after "Fix".*Quote'),
        ("goals:\n  - a\ntests:\n\t- b\n", ":4: not valid YAML.*not tabs"),
        ("goals: a\nallowedPaths: *.py\n", ":2: not valid YAML.*Quote"),
        ("goals: a\n---\ngoals: b\n", "2 documents"),
        (
            "goals: a\nkind: fix\n",
            ":2: \"kind\" is 'fix', but should be 'change', 'refactor' or 'auto'",
        ),
        ("goals: a\ntests: ../t.py\n", "leaves the repository"),
        ("goals: a\nschemaVersion: 2\n", "Upgrade Ratchet"),
    ],
)
def test_a_bad_card_is_refused_by_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, "a.yaml", text.encode())


def test_a_slug_finds_its_one_card(repo):
    repo.write({f".agent/tasks/{name}": "" for name in ("fix-add.yml", "two.md", "two.json")})
    assert find_card("fix-add", repo.path).name == "fix-add.yml"
    with pytest.raises(InputError, match='Did you mean "fix-add"'):
        find_card("fixadd", repo.path)
    with pytest.raises(InputError, match="ambiguous"):
        find_card("two", repo.path)


def test_a_hash_in_a_sentence_is_text_and_a_comment_is_not(tmp_path):
    text = """# A card.
goals:  # Two.
  - Tell #billing of issue #12
  - Count the # of rows
risks: None  # So far.
tests: a.test.js::bug #7
kind: refactor #no change
allowedPaths: src/** #only
"""
    card = load(tmp_path, "a.yaml", text.encode())
    assert card.goals == ("Tell #billing of issue #12", "Count the # of rows")
    assert (card.risks, card.tests, card.kind) == (("None",), ("a.test.js::bug #7",), "refactor")
    assert card.allowed_paths == ("src/**",)


@pytest.mark.parametrize(
    "typed", ["a/**, b/**", "a/** b/**", "{a,b}/*.{js,jsx}", "a/x.js,./b/x.jsx"]
)
def test_globs_are_read_as_they_are_meant(typed):
    found = [matches([typed], path) for path in ("a/x.js", "b/x.jsx", "c/x.js")]
    assert found == [True, True, False]
