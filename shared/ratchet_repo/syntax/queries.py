"""All that the graph wants of a file, found in one pass by tree-sitter and not in Python.

`@binding` is a variable if it lies within a `@scope`. Every identifier is a `@reference`.
"""

from functools import cache

from tree_sitter import Node, Query, QueryCursor

from ratchet_repo.syntax.languages import grammar_of, language_of, parse, suffix_of

Captures = dict[str, list[Node]]

_PYTHON = """
[(import_statement) (import_from_statement)] @import
(function_definition name: (_) @function) @scope
(class_definition name: (_) @type)
(parameters (identifier) @var)
(typed_parameter (identifier) @var)
(default_parameter name: (identifier) @var)
(typed_default_parameter name: (_) @var)
(assignment left: [(identifier) @binding (pattern_list (identifier) @binding)])
(assignment left: (attribute object: (identifier) @owner attribute: (_) @var) (#eq? @owner "self"))
(for_statement left: [(identifier) @var (pattern_list (identifier) @var)])
(as_pattern_target (identifier) @var)
(module (expression_statement (assignment
  left: (identifier) @const right: [(string) (integer) (float)])))
"""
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
_GO = """
(import_spec) @import
(block) @scope
(function_declaration name: (_) @function)
(method_declaration name: (_) @function)
(type_spec name: (_) @type)
(const_spec (identifier) @const)
(var_spec (identifier) @binding)
(field_declaration (field_identifier) @value)
(parameter_declaration (identifier) @var)
(short_var_declaration left: (expression_list (identifier) @var))
(range_clause left: (expression_list (identifier) @var))
"""
_RUST = """
[(use_declaration) (mod_item)] @import
(function_item name: (_) @function)
(function_signature_item name: (_) @function)
(struct_item name: (_) @type)
(enum_item name: (_) @type)
(trait_item name: (_) @type)
(type_item name: (_) @type)
(enum_variant name: (_) @value)
(const_item name: (_) @const)
(static_item name: (_) @const)
(field_declaration name: (_) @var)
(parameter pattern: (identifier) @var)
(let_declaration pattern: (identifier) @var)
(for_expression pattern: (identifier) @var)
"""
_JAVA = """
(import_declaration) @import
(method_declaration name: (_) @function)
(class_declaration name: (_) @type)
(interface_declaration name: (_) @type)
(enum_declaration name: (_) @type)
(record_declaration name: (_) @type)
(enum_constant name: (_) @const)
(field_declaration (modifiers "static" "final") declarator: (variable_declarator
  name: (_) @const value: [(string_literal) (decimal_integer_literal)]))
(field_declaration declarator: (variable_declarator name: (_) @value))
(formal_parameter name: (_) @var)
(local_variable_declaration declarator: (variable_declarator name: (_) @var))
"""
_PATTERNS = {
    "python": _PYTHON,
    "javascript": _SCRIPT + _JAVASCRIPT,
    "typescript": _SCRIPT + _TYPESCRIPT,
    "go": _GO,
    "rust": _RUST,
    "java": _JAVA,
}


def captures_in(path: str, text: str) -> Captures:
    """The nodes of each capture come in no set order."""
    return QueryCursor(_query(suffix_of(path))).captures(parse(path, text))


@cache
def _query(suffix: str) -> Query:
    grammar = grammar_of(suffix)
    kinds = {
        grammar.node_kind_for_id(number) or ""
        for number in range(grammar.node_kind_count)
        if grammar.node_kind_is_named(number) and grammar.node_kind_is_visible(number)
    }
    identifiers = " ".join(f"({kind})" for kind in sorted(kinds) if kind.endswith("identifier"))
    return Query(grammar, f"{_PATTERNS[language_of(f'.{suffix}')]} [{identifiers}] @reference")
