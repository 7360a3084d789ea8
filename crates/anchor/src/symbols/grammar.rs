//! Which nodes of each grammar define something, and where their names are.
//!
//! Plain matches rather than tree-sitter queries, which take longer to compile than a file takes
//! to parse.

use std::iter::successors;

use tree_sitter::Node;

use crate::language::Language;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Function,
    Type,
    /// A constant, variable or field: a symbol unless it is inside a function.
    Value,
    /// Qualifies what it holds without being a symbol.
    Namespace,
}

/// A role and the parts of a name; no parts for an anonymous function.
type Definition<'t> = (Role, Vec<Node<'t>>);

pub(super) fn of(language: Language) -> tree_sitter::Language {
    match language {
        Language::Rust => tree_sitter_rust::LANGUAGE,
        Language::Python => tree_sitter_python::LANGUAGE,
        Language::JavaScript => tree_sitter_javascript::LANGUAGE,
        Language::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        Language::Tsx => tree_sitter_typescript::LANGUAGE_TSX,
        Language::Go => tree_sitter_go::LANGUAGE,
        Language::Java => tree_sitter_java::LANGUAGE,
        Language::C => tree_sitter_c::LANGUAGE,
        Language::Ruby => tree_sitter_ruby::LANGUAGE,
    }
    .into()
}

pub(super) fn define(language: Language, node: Node) -> Option<Definition> {
    match language {
        Language::Rust => rust(node),
        Language::Python => python(node),
        Language::JavaScript | Language::TypeScript | Language::Tsx => script(node),
        Language::Go => go(node),
        Language::Java => java(node),
        Language::C => c(node),
        Language::Ruby => ruby(node),
    }
}

/// Whether a node belongs to the definition that follows it.
pub(super) fn is_attribute(node: Node) -> bool {
    matches!(node.kind(), "attribute_item" | "decorator")
}

/// Widens a definition to the statement that holds nothing else, such as `export const f = …;`.
pub(super) fn with_wrappers<'t>(node: Node<'t>, ancestors: &[Node<'t>]) -> Node<'t> {
    let wraps = |parent: &&Node| match parent.kind() {
        "export_statement" | "decorated_definition" | "ambient_declaration" => true,
        "lexical_declaration" | "variable_declaration" | "expression_statement" => {
            parent.named_child_count() == 1
        }
        // Go: a keyword and one definition, as opposed to a group in parentheses.
        "type_declaration" | "const_declaration" | "var_declaration" => parent.child_count() == 2,
        _ => false,
    };
    ancestors
        .iter()
        .rev()
        .take_while(wraps)
        .last()
        .copied()
        .unwrap_or(node)
}

fn named<'t>(role: Role, node: Node<'t>, field: &str) -> Option<Definition<'t>> {
    Some((role, vec![node.child_by_field_name(field)?]))
}

/// Follows `step` from a node for as long as it leads anywhere.
fn innermost<'t>(node: Node<'t>, step: impl Fn(&Node<'t>) -> Option<Node<'t>>) -> Node<'t> {
    successors(Some(node), step).last().unwrap_or(node)
}

fn rust(node: Node) -> Option<Definition> {
    let role = match node.kind() {
        "function_item" | "function_signature_item" | "macro_definition" => Role::Function,
        "struct_item" | "enum_item" | "union_item" | "trait_item" | "type_item" | "mod_item"
        | "associated_type" | "const_item" | "static_item" => Role::Type,
        "enum_variant" | "field_declaration" => Role::Value,
        "impl_item" => {
            let bare = innermost(node.child_by_field_name("type")?, |ty| {
                ty.child_by_field_name("type")
                    .or_else(|| ty.child_by_field_name("name"))
            });
            return Some((Role::Namespace, vec![bare]));
        }
        _ => return None,
    };
    named(role, node, "name")
}

fn python(node: Node) -> Option<Definition> {
    match node.kind() {
        "function_definition" => named(Role::Function, node, "name"),
        "class_definition" => named(Role::Type, node, "name"),
        "type_alias_statement" => {
            let name = innermost(node.child_by_field_name("left")?, |part| {
                part.named_child(0)
            });
            Some((Role::Type, vec![name]))
        }
        "assignment" => {
            named(Role::Value, node, "left").filter(|(_, name)| name[0].kind() == "identifier")
        }
        _ => None,
    }
}

fn script(node: Node) -> Option<Definition> {
    let is_function = |node: Node| {
        matches!(
            node.kind(),
            "arrow_function" | "function_expression" | "generator_function"
        )
    };
    let binding = |name: &str, value: &str| {
        let role = match node.child_by_field_name(value) {
            Some(value) if is_function(value) => Role::Function,
            Some(value) if value.kind() == "class" => Role::Type,
            _ => Role::Value,
        };
        let is_plain = |name: Node| {
            name.kind().ends_with("identifier")
                || matches!(name.kind(), "member_expression" | "string")
        };
        named(role, node, name).filter(|(_, name)| is_plain(name[0]))
    };
    let unless_value = |(role, _): &Definition| *role != Role::Value;
    match node.kind() {
        "function_declaration"
        | "generator_function_declaration"
        | "method_definition"
        | "method_signature"
        | "abstract_method_signature"
        | "function_signature" => named(Role::Function, node, "name"),
        "class_declaration"
        | "abstract_class_declaration"
        | "interface_declaration"
        | "type_alias_declaration"
        | "enum_declaration"
        | "internal_module"
        | "module" => named(Role::Type, node, "name"),
        "variable_declarator" | "public_field_definition" => binding("name", "value"),
        "field_definition" => binding("property", "value"),
        "pair" => binding("key", "value").filter(unless_value),
        "assignment_expression" => binding("left", "right").filter(unless_value),
        _ => is_function(node).then_some((Role::Function, Vec::new())),
    }
}

fn go(node: Node) -> Option<Definition> {
    match node.kind() {
        "function_declaration" | "method_elem" => named(Role::Function, node, "name"),
        "method_declaration" => {
            let receiver = innermost(node.child_by_field_name("receiver")?, |part| {
                part.child_by_field_name("type")
                    .or_else(|| part.named_child(0))
            });
            Some((
                Role::Function,
                vec![receiver, node.child_by_field_name("name")?],
            ))
        }
        "func_literal" => Some((Role::Function, Vec::new())),
        "type_spec" | "type_alias" => named(Role::Type, node, "name"),
        "const_spec" | "var_spec" | "field_declaration" => named(Role::Value, node, "name"),
        _ => None,
    }
}

fn java(node: Node) -> Option<Definition> {
    match node.kind() {
        "method_declaration"
        | "constructor_declaration"
        | "compact_constructor_declaration"
        | "annotation_type_element_declaration" => named(Role::Function, node, "name"),
        "class_declaration"
        | "interface_declaration"
        | "enum_declaration"
        | "record_declaration"
        | "annotation_type_declaration" => named(Role::Type, node, "name"),
        "enum_constant" => named(Role::Value, node, "name"),
        "field_declaration" | "constant_declaration" => {
            named(Role::Value, node.child_by_field_name("declarator")?, "name")
        }
        _ => None,
    }
}

fn c(node: Node) -> Option<Definition> {
    fn inner<'t>(declarator: &Node<'t>) -> Option<Node<'t>> {
        match declarator.kind() {
            "parenthesized_declarator" => declarator.named_child(0),
            _ => declarator.child_by_field_name("declarator"),
        }
    }
    let declared = |role| Some((role, vec![innermost(inner(&node)?, inner)]));
    // A prototype would only make its function's name ambiguous.
    let is_prototype = || {
        successors(Some(node), inner).any(|part| {
            part.kind() == "function_declarator"
                && inner(&part).is_some_and(|name| name.kind() == "identifier")
        })
    };
    match node.kind() {
        "function_definition" => declared(Role::Function),
        "type_definition" => declared(Role::Type),
        "declaration" | "field_declaration" if !is_prototype() => declared(Role::Value),
        "struct_specifier" | "union_specifier" | "enum_specifier" => node
            .child_by_field_name("body")
            .and(named(Role::Type, node, "name")),
        "preproc_def" | "preproc_function_def" | "enumerator" => named(Role::Value, node, "name"),
        _ => None,
    }
}

fn ruby(node: Node) -> Option<Definition> {
    match node.kind() {
        "method" | "singleton_method" => named(Role::Function, node, "name"),
        "class" | "module" => named(Role::Type, node, "name"),
        "assignment" => {
            named(Role::Value, node, "left").filter(|(_, name)| name[0].kind() == "constant")
        }
        _ => None,
    }
}
