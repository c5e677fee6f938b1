"""What Python runs, as against its annotations and docstrings."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from ratchet_repo.syntax.base.running import Binding, Running
from ratchet_repo.syntax.base.trees import ancestors, descendants, field_of, text_of

_PLAIN_DECORATOR = re.compile(
    r"@([\w.]+\.)?(\w*property|(static|class|abstract)method|setter|wraps|(lru_)?cache|final"
    r"|(async)?contextmanager|override|runtime_checkable)\b"
)
_ONLY_FOR_TYPES = re.compile(r"\((\s*(\w+\.)?(Protocol|Generic|TypedDict|ABC)\b[^()]*)?\)|")
_IS_AN_ALIAS = re.compile(r"\w+ *: *(\w+\.)?TypeAlias\b")
_IS_A_VARIABLE = re.compile(r"\w+ *= *(\w+\.)?(TypeVar|ParamSpec)\(")
_ANNOTATED = ("typed_parameter", "typed_default_parameter", "assignment", "function_definition")
_KINDS = {
    "typed_default_parameter": "default_parameter",
    "expression_list": "tuple",
    "pattern_list": "tuple_pattern",
}


class PythonRunning(Running):
    """An annotation counts where it calls something, or a decorator or a base class may read it."""

    surroundings = (
        r"sys|os|platform|__name__|_?is_windows"
        r"|_?(IS_|ON_)?(WIN(32|DOWS)?|MAC(OS)?|DARWIN|CYGWIN|POSIX|PYPY|PY\d\w*)"
    )
    qualifiers = r"name|system|version_info|implementation|python_implementation|startswith"
    run_unasked = r"__\w+__"
    never_run = (
        r"raise NotImplementedError|assert_never\(|pragma: *no cover"
        r"|except \(?(Import|ModuleNotFound)Error"
    )
    scripts = r"(^|/)(setup|noxfile|fabfile|hatch_build|pdm_build|manage|[aw]sgi|__main__)\.py$"

    def is_inert(self, node: Node) -> bool:
        match node.type:
            case "pass_statement" | "line_continuation" | "string_end":
                return True
            case "future_import_statement":
                return field_of(node, "name") == "annotations"
            case "expression_statement":
                return _does_nothing(node.named_children[0]) and node.named_child_count == 1
            case "if_statement":
                is_for_types = re.fullmatch(r"(\w+\.)?TYPE_CHECKING", field_of(node, "condition"))
                return bool(is_for_types) and not node.child_by_field_name("alternative")
            case "decorated_definition":
                return bool(re.match(r"@(\w+\.)?overload\b", text_of(node)))
            case "type" | ":" | "->":
                return bool(node.parent and node.parent.type in _ANNOTATED) and not _is_read(node)
        return super().is_inert(node)

    def inside(self, node: Node) -> Sequence[Node] | None:
        return node.children if node.type == "typed_parameter" else super().inside(node)

    def kind_of(self, node: Node) -> str:
        return _KINDS.get(node.type, node.type)

    def bindings(self, statement: Node) -> Iterator[Binding]:
        if statement.type not in ("import_statement", "import_from_statement"):
            return
        module = field_of(statement, "module_name")
        for item in statement.children_by_field_name("name"):
            named, alias = field_of(item, "name") or text_of(item), field_of(item, "alias")
            bound = alias or named.partition(".")[0]
            yield Binding(bound, named, module) if module else Binding(bound, "", named)


def _does_nothing(expression: Node) -> bool:
    if expression.type != "assignment":
        is_text = expression.type == "string" and "f" not in text_of(expression.children[0]).lower()
        return is_text or expression.type == "ellipsis"
    is_bare = not (expression.child_by_field_name("right") or _is_read(expression))
    is_alias = _IS_AN_ALIAS.match(text_of(expression)) and not _has_a_call(expression)
    return is_bare or bool(is_alias or _IS_A_VARIABLE.match(text_of(expression)))


def _has_a_call(node: Node) -> bool:
    return any(inner.type == "call" for inner in descendants(node))


def _is_read(annotation: Node) -> bool:
    if annotation.type in ("type", "assignment") and _has_a_call(annotation):
        return True
    owner = next((n for n in ancestors(annotation) if n.type.endswith("_definition")), None)
    is_local = "assignment" in (annotation.type, annotation.parent and annotation.parent.type)
    if owner is None or owner.parent is None or (is_local and owner.type != "class_definition"):
        return False
    decorators = (text_of(n) for n in owner.parent.children if n.type == "decorator")
    has_bases = not _ONLY_FOR_TYPES.fullmatch(field_of(owner, "superclasses"))
    return has_bases or not all(map(_PLAIN_DECORATOR.match, decorators))
