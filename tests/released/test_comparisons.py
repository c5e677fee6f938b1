"""The comparisons themselves: they must catch each kind of break, and let additions through."""

import pytest

from tests.released.support.help_pages import offered, required
from tests.released.support.losses import losses
from tests.released.support.schemas import schema_breaks

TEXT, NULL = {"type": "string"}, {"type": "null"}


def record(required=(), **fields):
    return {"type": "object", "properties": fields, "required": list(required)}


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [
        (record(a=TEXT, b=TEXT), record(a=TEXT)),
        (record(a=TEXT), record(["a"], a=TEXT)),
        (record(), record() | {"additionalProperties": False}),
        ({"anyOf": [TEXT, NULL]}, TEXT),
        ({"type": "number"}, {"type": "integer"}),
        ({"enum": ["a", "b"]}, {"const": "a"}),
        (TEXT, TEXT | {"enum": ["a"]}),
        (TEXT, TEXT | {"pattern": "a+"}),
        (TEXT | {"maxLength": 2}, TEXT | {"maxLength": 1}),
        ({"items": {"minimum": 0}}, {"items": {"minimum": 1}}),
        ({"$ref": "#/$defs/Old", "$defs": {"Old": record(a=TEXT)}}, record()),
    ],
)
def test_an_input_may_widen_but_not_narrow(wide, narrow):
    assert (schema_breaks(narrow, wide), bool(schema_breaks(wide, narrow))) == ([], True)


def test_an_answer_may_gain_a_required_field_but_not_lose_one():
    less, more = record(a=TEXT), record(["a", "b"], a=TEXT, b=TEXT)
    assert schema_breaks(less, more, is_input=False) == []
    assert len(schema_breaks(more, less, is_input=False)) == 3


@pytest.mark.parametrize(
    ("less", "more"), [({"a": {}}, {"a": {"b": None}}), (["b"], ["a", "b"]), ([{}], [{"a": 1}])]
)
def test_a_value_may_grow_but_not_shrink(less, more):
    assert (losses(less, more), bool(losses(more, less))) == ([], True)


def test_help_is_read_for_its_flags_and_not_its_words():
    page = "Options:\n  -b, --box one|two\n       Not --this.\n       [required]\n  --all  Any.\n"
    assert offered(page) >= {"--box VALUE", "-b VALUE", "--box two", "--all"}
    assert ("--this" in str(offered(page)), required(page)) == (False, {"--box"})
