"""Other agents' rule files reach the brief."""

import pytest

from ratchet_repo.conventions.exported_block import BEGIN, END

PLACES = """AGENTS.md CLAUDE.md web/CLAUDE.md .claude/CLAUDE.md .claude/rules/a/b.md GEMINI.md
    .github/copilot-instructions.md .github/instructions/a/b.instructions.md .cursorrules
    .cursor/rules/a/b.mdc web/.cursor/rules/c.mdc .augment/rules/a/b.md .augment-guidelines""".split()
RULE = "- Never use floats."


def test_every_tools_files_are_read_and_no_others(learn):
    others = ["docs/gemini.md", ".claude/commands/a.md", "vendor/a/CLAUDE.md", ".github/a.md"]
    brief = learn({path: f"- Obey {path}.\n" for path in (*PLACES, *others)})[1]
    assert sorted(brief.instructions) == sorted(PLACES)
    assert all(f"- Obey {path}." in brief.text() for path in PLACES)


@pytest.mark.parametrize(
    ("front", "scope"),
    [
        (
            "description: Money: all\nglobs: *.ts,src/**/*.{js,jsx}\nalwaysApply: false",
            ", for *.ts, src/**/*.{js,jsx}",
        ),
        ('globs: ["*.ts", "app/[id]/**"]  # Two', ", for *.ts, app/[id]/**"),
        ("globs: *.ts\nalwaysApply: true", ""),
        ("applyTo: '**/*.py,**/*.pyi'", ", for **/*.py, **/*.pyi"),
        ('applyTo: "**"', ""),
        ('# Mine\npaths:\n  - "src/**"\n  - **/*.go', ", for src/**, **/*.go"),
        ('type: "always_apply"\ndescription: Example', ""),
        (
            "type: agent_requested\ndescription: >-\n  About\n  money",
            ", where it applies (About money)",
        ),
        ("description: Money\nglobs:\nalwaysApply: false", ", where it applies (Money)"),
        ("", ""),
    ],
)
@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_front_matter_is_a_scope_and_never_a_rule(learn, front, scope, saved):
    brief = learn({".cursor/rules/a.mdc": saved(f"---\n{front}\n---\n{RULE}")})[1]
    assert brief.text().endswith(f".cursor/rules/a.mdc says{scope}:\n{RULE}")


@pytest.mark.parametrize("front", ["type: manual", "description:\nglobs:\nalwaysApply: false"])
def test_a_rule_that_waits_to_be_named_is_left_out(learn, front):
    assert learn({".augment/rules/a.md": f"---\n{front}\n---\n{RULE}"})[1].instructions == {}


def test_text_between_horizontal_lines_is_no_front_matter(learn):
    assert RULE in learn({"CLAUDE.md": f"---\n{RULE}\n---\nMore.\n"})[1].text()


def test_a_fence_within_a_longer_one_is_kept_whole(learn):
    example = "````md\n```\n# Inner\n\n```\n````"
    assert (
        learn({"CLAUDE.md": f"{RULE}\n\n---\n\n{example}\n"})[1]
        .text()
        .endswith(f"{RULE}\n{example}")
    )


def test_imports_are_followed_within_the_repository_and_keep_their_scope(learn, tmp_path):
    (tmp_path / "private.md").write_text("Outside.")
    files = {
        "web/CLAUDE.md": "@../docs/style.md\nNot `@../quoted.md`, @../../private.md or @../.env.",
        "docs/style.md": "Use tabs. See @more.md.",
        "docs/more.md": "Use commas.\n@style.md",
        "quoted.md": "Quoted.",
        ".env": "A=b",
    }
    brief = learn(files)[1]
    assert list(brief.instructions) == ["web/CLAUDE.md", "docs/style.md", "docs/more.md"]
    assert brief.text().endswith("docs/more.md says, for web/**:\nUse commas.")
    assert "@../docs" not in brief.text()


def test_copies_and_links_appear_once(repo):
    scoped = "- Always use hooks.\n"
    repo.write({"AGENTS.md": f"{RULE}\n", "CLAUDE.md": "@AGENTS.md\n", "rules/a.mdc": "Be kind."})
    repo.write({".cursorrules": f"# Cursor\n* {RULE[2:]}\n* Keep it short.\n"})
    repo.write({"a/AGENTS.md": scoped, "b/CLAUDE.md": scoped, ".cursor/mcp.json": "{}"})
    (repo.path / "GEMINI.md").symlink_to("AGENTS.md")
    (repo.path / ".cursor/rules").symlink_to("../rules")
    text = repo.agent("brief").stdout
    once = ("Never use floats", "Keep it short", "use hooks", "Be kind", "for a/**, b/**:")
    assert [text.count(part) for part in once] == [1] * 5
    assert "CLAUDE.md" not in text and "GEMINI.md" not in text


def test_one_tools_many_files_leave_room_for_the_others(learn):
    many = {
        f".cursor/rules/{n}.mdc": "".join(f"- Never do thing {n}.{k}.\n" for k in range(300))
        for n in range(40)
    }
    late = "".join(f"- Always do step {k}.\n" for k in range(300))
    brief = learn(many | {".augment/rules/deep/er/z.md": late})[1]
    for tokens in (150, 2000):
        text = brief.text(tokens)
        assert text.count("do step") >= text.count("do thing") > 0


def test_the_exported_block_is_not_fed_back(learn):
    text = f"Before.\n{BEGIN}\n{RULE}\n{END}\nAfter.\n"
    assert learn({"AGENTS.md": text})[1].instructions == {"AGENTS.md": "Before.\n\nAfter."}
