"""What Python runs, as against its annotations and docstrings."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from ratchet_repo.syntax.base.running import Binding, Running
from ratchet_repo.syntax.base.trees import ancestors, field_of, text_of

_PLAIN_DECORATOR = re.compile(
    r"@([\w.]+\.)?(\w*property|(static|class|abstract)method|setter|wraps|(lru_)?cache|final"
    r"|(async)?contextmanager|override|runtime_checkable)\b"
)
_ONLY_FOR_TYPES = re.compile(r"\((\s*(\w+\.)?(Protocol|Generic|TypedDict|ABC)\b[^()]*)?\)|")
_DECLARES_A_TYPE = re.compile(r"\w+ *(: *(\w+\.)?TypeAlias\b|= *(\w+\.)?(TypeVar|ParamSpec)\()")
_ANNOTATED = ("typed_parameter", "typed_default_parameter", "assignment", "function_definition")
_KINDS = {
    "typed_default_parameter": "default_parameter",
    "expression_list": "tuple",
    "pattern_list": "tuple_pattern",
}


class PythonRunning(Running):
    """An annotation counts where a decorator or a base class may read it."""

    surroundings = (
        r"sys|os|name|platform|system|version_info|implementation|python_implementation|startswith"
        r"|__name__|_?(IS_|ON_)?(WIN\w*|MAC\w*|DARWIN|CYGWIN|POSIX|PYPY|PY\d\w*)|_?is_windows"
    )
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
                is_for_types = field_of(node, "condition").rpartition(".")[2] == "TYPE_CHECKING"
                return is_for_types and not node.child_by_field_name("alternative")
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
    return is_bare or bool(_DECLARES_A_TYPE.match(text_of(expression)))


def _is_read(annotation: Node) -> bool:
    owner = next((n for n in ancestors(annotation) if n.type.endswith("_definition")), None)
    is_local = "assignment" in (annotation.type, annotation.parent and annotation.parent.type)
    if owner is None or owner.parent is None or (is_local and owner.type != "class_definition"):
        return False
    decorators = (text_of(n) for n in owner.parent.children if n.type == "decorator")
    has_bases = not _ONLY_FOR_TYPES.fullmatch(field_of(owner, "superclasses"))
    return has_bases or not all(map(_PLAIN_DECORATOR.match, decorators))
