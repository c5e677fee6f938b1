"""Whole functions sent for a file that is not Python."""

import pytest

from ratchet_builder.edits.apply import Setting, apply_reply
from ratchet_builder.edits.forms import BadReply
from tests.support.projects import SAMPLES
from tests.support.snapshots import snapshot_of

CART = """import { tax } from "./tax";

/** A cart. */
export class Cart {
  total(): number {
    return 1;
  }

  clear() {}
}

export const total = () => 0;
"""
GO = 'package p\n\nimport "fmt"\n\nfunc (a A) Name() {\n\tfmt.Print(1)\n}\n\nfunc (b *B) Name() {\n\tfmt.Print(2)\n}\n'


@pytest.fixture
def merged(tmp_path):
    def merge(path, old, code):
        state = snapshot_of(tmp_path, {path: old})
        return apply_reply(state, f"{path}\n```\n{code}\n```", Setting()).text(path)

    return merge


@pytest.mark.parametrize("language", ["typescript", "jest", "go", "rust"])
def test_one_function_replaces_its_namesake_and_a_whole_file_the_file(merged, language):
    sample = SAMPLES[language]
    old = sample.files[sample.source]
    fixed = old.replace("a - b", "a + b")
    function = next(part for part in fixed.split("\n\n") if "a + b" in part)
    assert merged(sample.source, old, function) == fixed
    assert merged(sample.source, old, f"{function}\n\n// ... rest unchanged") == fixed
    assert merged(sample.source, old, fixed.rstrip()) == fixed


def test_a_method_finds_its_class_and_new_code_and_imports_are_added(merged):
    method = "total(): number {\n    return 2;\n}"
    assert merged("a.ts", CART, f"class Cart {{\n{method}\n}}") == CART.replace("n 1", "n 2")
    assert merged("a.ts", CART, "clear() { go(); }") == CART.replace("{}", "{ go(); }")
    added = merged("a.ts", CART, 'import { fee } from "./tax";\nfunction extra() {}')
    assert added == CART.replace("{ tax }", "{ tax, fee }") + "\nfunction extra() {}\n"


def test_a_go_method_goes_by_its_receiver_and_takes_the_files_tabs(merged):
    reply = 'import (\n    "fmt"\n    "os"\n)\n\nfunc (b *B) Name() {\n    os.Exit(2)\n}'
    assert merged("a.go", GO, reply) == GO.replace("fmt.Print(2)", "os.Exit(2)").replace(
        '"fmt"\n', '"fmt"\nimport "os"\n'
    )


@pytest.mark.parametrize(
    "code", ["function f( {", "go();", "export const total = () => {\n  // ... existing code\n};"]
)
def test_what_cannot_be_merged_safely_is_refused(merged, code):
    with pytest.raises(BadReply):
        merged("a.ts", CART, code)
