"""What is left of TypeScript once its types are stripped."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from ratchet_repo.syntax.base.running import Binding, Running
from ratchet_repo.syntax.base.trees import ancestors, descendants, field_of, text_of

_DECLARATIONS = """interface_declaration type_alias_declaration ambient_declaration
    function_signature method_signature abstract_method_signature index_signature""".split()
_TYPES = """type_parameters type_arguments implements_clause type_predicate_annotation
    asserts_annotation override_modifier""".split()
_CASTS = ("as_expression", "satisfies_expression", "non_null_expression")
_WRAPPERS = ("required_parameter", "optional_parameter", "formal_parameters")
_MEMBERS = ("public_field_definition", "method_definition", "optional_parameter")
_OF_TYPES = re.compile(r"(import|export)\s+type\s+(?!from\b)|type\s+(?!as\b)\w")


class JavaScriptRunning(Running):
    """A type counts in a class with decorators, which may be told of it."""

    surroundings = (
        r"process|os|require|import\.meta|Deno|Bun|typeof (window|document|module)"
        r"|(IS_|is)(Win(32|dows)?|WIN(32|DOWS)?|Mac(OS)?|MAC(OS)?|Browser|Deno|Bun)"
    )
    qualifiers = r"platform|arch|versions?|main|module|meta|window|document|undefined"
    run_unasked = ""
    never_run = r": *never *=|satisfies never|assertNever\(|(istanbul|[cv]8) ignore"
    scripts = (
        r"^((packages|apps)/[^/]+/)?([\w.-]+\.config|gulpfile|Gruntfile|build|\.\w+rc)\.[cm]?[jt]s$"
        r"|\.stories\.\w+$"
    )

    def is_inert(self, node: Node) -> bool:
        owner = node.parent.type if node.parent else ""
        match node.type:
            case "export_statement" | "import_statement" | "import_specifier" | "export_specifier":
                declared = node.child_by_field_name("declaration")
                return self.is_inert(declared) if declared else bool(_OF_TYPES.match(text_of(node)))
            case "type_annotation":
                return not _is_in_decorated_class(node)
            case "accessibility_modifier" | "readonly":  # On a parameter, it makes a field.
                return not owner.endswith("_parameter")
            case "?" | "!":
                return owner in _MEMBERS
            case "'" | '"':
                return True
        return node.type in (*_DECLARATIONS, *_TYPES) or super().is_inert(node)

    def inside(self, node: Node) -> Sequence[Node] | None:
        if node.type in _CASTS:
            return node.named_children[:1]
        return node.children if node.type in _WRAPPERS else super().inside(node)

    def bindings(self, statement: Node) -> Iterator[Binding]:
        module = field_of(statement, "source")[1:-1]
        if statement.type != "import_statement" or not module:
            return
        clause = next((n for n in statement.named_children if n.type == "import_clause"), None)
        if clause is None:
            yield Binding("", "", module)
        for node in descendants(clause) if clause else ():
            owner = node.parent.type if node.parent else ""
            if node.type == "import_specifier":
                item = field_of(node, "name")
                yield Binding(field_of(node, "alias") or item, item, module)
            elif node.type == "identifier" and owner != "import_specifier":
                yield Binding(text_of(node), "default" if owner == "import_clause" else "", module)


def _is_in_decorated_class(node: Node) -> bool:
    for owner in ancestors(node):
        if owner.type == "statement_block":
            return False
        if owner.type == "class_body" and owner.parent and owner.parent.parent:
            around = (*owner.children, *owner.parent.children, *owner.parent.parent.children)
            fields = (part for member in owner.named_children for part in member.children)
            return any(other.type == "decorator" for other in (*around, *fields))
    return False
