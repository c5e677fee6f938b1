"""Python names, attributes and keyword arguments that are not there."""

import re

from tree_sitter import Node

from ratchet_builder.repairs.protocol import Complaint, Mend, Rule
from ratchet_builder.repairs.python.import_sources import (
    evident_sources,
    imported,
    lost_export,
    standard_sources,
)
from ratchet_builder.repairs.python.runtime import ask, module_name
from ratchet_builder.repairs.python.scopes import (
    functions_around,
    is_attribute,
    is_keyword,
    is_variable,
    plays,
    scopes_of,
    visible_names,
)
from ratchet_builder.repairs.scene import Scene, Uses, identifiers
from ratchet_builder.repairs.spelling import near, respell
from ratchet_repo.syntax.base.trees import field_of, text_of
from ratchet_repo.syntax.python.syntax import is_python


async def _undefined_name(scene: Scene, complaint: Complaint) -> Mend | None:
    word = _unmangled(complaint.word)
    if not (uses := scene.uses(complaint.error, word, is_variable)):
        return None
    path, root = uses.path, scene.tree(uses.path)
    known = visible_names(root, uses.nodes[0])
    sources = await evident_sources(scene, path, word)
    if not (sources or scene.is_asked_for(word)):
        sources = await standard_sources(scene, path, word)
        if sources and near(word, known):
            return None  # `count` beside `counts` could be itertools', or a slip.
    if sources:
        return imported(scene, path, sources)
    scope = functions_around(uses.nodes[0])[-1:]
    alike = tuple(filter(is_variable, identifiers(scope[0], word))) if scope else ()
    return await respell(scene, word, Uses(path, alike or uses.nodes), known)


async def _unknown_attribute(scene: Scene, complaint: Complaint) -> Mend | None:
    word, owner = _unmangled(complaint.word), complaint.owner
    if not (uses := scene.uses(complaint.error, word, is_attribute)):
        return None
    node, path = uses.nodes[0], uses.path
    if mend := await lost_export(scene, path, owner, word):
        return mend
    if owner == "super":
        classes = (scope for scope in scopes_of(node) if scope.type == "class_definition")
        owner = next((field_of(scope, "name") for scope in classes), "")
    receiver = field_of(node.parent or node, "object")
    question = (owner, module_name(scene.state, path), receiver)
    members = await ask(scene, path, "members", *question, load=_files(scene, complaint))
    # A class inside a function is not there to ask, and anyone can set an attribute.
    known = near(word, map(_unmangled, members)) or {
        text_of(name) for name in identifiers(scene.tree(path)) if _defines_a_member(name)
    }
    return await respell(scene, word, uses, known)


async def _unknown_keyword(scene: Scene, complaint: Complaint) -> Mend | None:
    if not (uses := scene.uses(complaint.error, complaint.word, is_keyword)):
        return None
    call = uses.nodes[0]
    while call.parent and call.type != "call":
        call = call.parent
    function = complaint.owner or field_of(call, "function").rpartition(".")[2]
    known = await ask(scene, uses.path, "parameters", function, load=_files(scene, complaint))
    for name in identifiers(scene.tree(uses.path), function.rpartition(".")[2]):
        if name.parent and (listed := name.parent.child_by_field_name("parameters")):
            known += map(text_of, identifiers(listed))
    given = {text_of(name) for name in identifiers(call) if is_keyword(name)}
    return await respell(scene, complaint.word, uses, set(known) - given)


def _files(scene: Scene, complaint: Complaint) -> list[str]:
    """Outermost first, which is the order in which the tests came to import them."""
    paths = (place.path for place in reversed(scene.places(complaint.error)))
    return list(dict.fromkeys(filter(is_python, paths)))


def _unmangled(name: str) -> str:
    return re.sub(r"^_[^\W_]+(?=__[^\W_])", "", name)


def _defines_a_member(name: Node) -> bool:
    is_stored = name.parent and is_attribute(name) and plays(name.parent, "assignment", "left")
    in_class = [scope.type for scope in scopes_of(name)[:1]] == ["class_definition"]
    return bool(is_stored) or (in_class and plays(name, "function_definition", "name"))


UNDEFINED_NAME = Rule(
    ("python",),
    (
        r"""(?:NameError: name|^Name) ['"](?P<word>\w+)['"] is not defined""",
        r"^[Uu]ndefined name [`'](?P<word>\w+)[`']$",
        r'^"(?P<word>\w+)" is not defined',
    ),
    _undefined_name,
)
UNKNOWN_ATTRIBUTE = Rule(
    ("python",),
    (
        r"AttributeError: (?:module |type object )?'(?!NoneType)(?P<owner>[\w.]+)' (?:object )?"
        r"has no attribute '(?P<word>\w+)'",
        r'^(?:Module|"(?:type\[)?(?P<owner>\w+).*") has no attribute "(?P<word>\w+)"',
        r'^Cannot access attribute "(?P<word>\w+)" for class "(?:type\[)?(?P<owner>\w+)',
        r'^"(?P<word>\w+)" is not a known attribute of module "(?P<owner>[\w.]+)"',
    ),
    _unknown_attribute,
)
UNKNOWN_KEYWORD = Rule(
    ("python",),
    (
        r"TypeError: (?P<owner>[\w.<>]+)\(\) got an unexpected keyword argument '(?P<word>\w+)'",
        r"TypeError: '(?P<word>\w+)' is an invalid keyword argument",
        r'^(?:Unexpected keyword argument|No parameter named) "(?P<word>\w+)"',
    ),
    _unknown_keyword,
)
