"""The grammars of JavaScript and TypeScript, with and without JSX."""

from dataclasses import replace

from ratchet_repo.syntax.base.trees import Grammar

_CONSTANT = """(lexical_declaration "const" (variable_declarator
  name: (identifier) @const value: [(string) (number) (regex) (template_string)]))"""
_SCRIPT = f"""
[(import_statement) (export_statement)] @import
((call_expression function: [(identifier) (import)] @callee) @import
  (#any-of? @callee "require" "import"))
(statement_block) @scope
(function_declaration name: (_) @function)
(generator_function_declaration name: (_) @function)
(method_definition name: (property_identifier) @function)
(variable_declarator name: (identifier) @function value: [(arrow_function) (function_expression)])
(class_declaration name: (_) @type)
(variable_declarator name: (identifier) @binding)
(arrow_function parameter: (_) @var)
(for_in_statement left: (identifier) @var)
(program [{_CONSTANT} (export_statement {_CONSTANT})])
"""
_JAVASCRIPT = """
(formal_parameters (identifier) @var)
(field_definition property: (property_identifier) @value)
"""
_TYPESCRIPT = """
(import_require_clause) @import
(abstract_class_declaration name: (_) @type)
(interface_declaration name: (_) @type)
(type_alias_declaration name: (_) @type)
(enum_declaration name: (_) @type)
(required_parameter pattern: (identifier) @var)
(optional_parameter pattern: (identifier) @var)
(public_field_definition name: (property_identifier) @value)
(property_signature name: (property_identifier) @value)
"""


_JS = Grammar("javascript", "JavaScript", _SCRIPT + _JAVASCRIPT)
_TS = Grammar(
    "typescript", "TypeScript", _SCRIPT + _TYPESCRIPT, "language_typescript", parsed_by="tsc"
)
GRAMMARS = {
    **dict.fromkeys(("js", "mjs", "cjs"), _JS),
    "jsx": replace(_JS, has_components=True),
    **dict.fromkeys(("ts", "mts", "cts"), _TS),
    "tsx": replace(_TS, entry="language_tsx", dialect="tsx", has_components=True),
}
