//! Lists the named things in a file.

mod grammar;
mod lookup;

use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use self::grammar::Role;
use crate::language::Language;
use crate::{Error, Lines, Symbol};

pub(crate) use self::lookup::{enclosing, find, short_name};

/// Larger files are generated, and would take seconds to parse.
const MAX_BYTES: usize = 2 << 20;
/// The parser reports progress every hundred steps. Counting reports bounds its error recovery
/// without a clock, and so gives the same answer on every machine.
const MAX_PROGRESS_REPORTS: usize = 100_000;
/// Both keep the names of pathological code short.
const MAX_NESTING: usize = 16;
const MAX_NAME: usize = 200;

pub(crate) fn list(language: Language, bytes: &[u8]) -> Result<Vec<Symbol>, Error> {
    // The parser weighs its ways out of an error by their bytes, so it must not see the line ends.
    let (mut source, mut dropped_before) = (Vec::new(), Vec::new());
    for line in bytes.split_inclusive(|&byte| byte == b'\n') {
        match line.strip_suffix(b"\r\n") {
            Some(content) => {
                source.extend(content);
                dropped_before.push(source.len());
                source.push(b'\n');
            }
            None => source.extend(line),
        }
    }
    let original = |at: usize| at + dropped_before.partition_point(|&dropped| dropped < at);
    let mut symbols = definitions(language, &source)?;
    for Symbol { bytes, .. } in &mut symbols {
        *bytes = original(bytes.start)..original(bytes.end);
    }
    Ok(symbols)
}

fn definitions(language: Language, source: &[u8]) -> Result<Vec<Symbol>, Error> {
    let tree = parse(language, source).ok_or(Error::TooLarge)?;
    let mut walk = Walk {
        language,
        source,
        scopes: Vec::new(),
        symbols: Vec::new(),
    };

    // An explicit stack, because code can nest deeper than calls can.
    let mut cursor = tree.walk();
    let mut ancestors = Vec::new();
    let mut attributes = None;
    loop {
        let node = cursor.node();
        if node.is_named() {
            walk.visit(node, &ancestors, attributes);
        }
        if grammar::is_attribute(node) {
            attributes = attributes.or(Some(node));
        } else {
            attributes = if node.is_extra() { attributes } else { None };
            if !node.is_extra() && cursor.goto_first_child() {
                ancestors.push(node);
                continue;
            }
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Ok(walk.symbols);
            }
            ancestors.pop();
            attributes = None;
        }
    }
}

fn parse(language: Language, source: &[u8]) -> Option<Tree> {
    if source.len() > MAX_BYTES {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(&grammar::of(language)).ok()?;
    let mut reports = 0;
    let mut progress = |_: &ParseState| {
        reports += 1;
        if reports > MAX_PROGRESS_REPORTS {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    parser.parse_with_options(
        &mut |offset, _| source.get(offset..).unwrap_or_default(),
        None,
        Some(ParseOptions::new().progress_callback(&mut progress)),
    )
}

struct Scope {
    name: Option<String>,
    end: usize,
    /// Variables in it are local.
    is_function: bool,
}

struct Walk<'a> {
    language: Language,
    source: &'a [u8],
    scopes: Vec<Scope>,
    symbols: Vec<Symbol>,
}

impl Walk<'_> {
    fn visit(&mut self, node: Node, ancestors: &[Node], attributes: Option<Node>) {
        while self
            .scopes
            .pop_if(|scope| scope.end <= node.start_byte())
            .is_some()
        {}
        let Some((role, parts)) = grammar::define(self.language, node) else {
            return;
        };
        let is_local = role == Role::Value && self.scopes.iter().any(|scope| scope.is_function);
        if is_local || self.scopes.len() >= MAX_NESTING {
            return;
        }
        let name = self.qualify(&parts);
        if role != Role::Namespace
            && let Some(name) = name.clone()
        {
            let whole = grammar::with_wrappers(node, ancestors);
            let first = attributes.unwrap_or(whole);
            // A preprocessor line includes its line feed.
            let end = whole.end_position();
            self.symbols.push(Symbol {
                name,
                lines: Lines::new(
                    first.start_position().row + 1,
                    end.row + usize::from(end.column > 0),
                ),
                bytes: first.start_byte()..whole.end_byte(),
            });
        }
        // Python's `a = b = 0` nests `b` in `a`, but does not make it a member.
        if role == Role::Value && self.language == Language::Python {
            return;
        }
        self.scopes.push(Scope {
            name,
            end: node.end_byte(),
            is_function: role == Role::Function,
        });
    }

    fn qualify(&self, parts: &[Node]) -> Option<String> {
        let mut own = Vec::new();
        for part in parts {
            let name = std::str::from_utf8(self.source.get(part.byte_range())?).ok()?;
            let name = name.trim_matches(['"', '\'']);
            if name.is_empty() || name.len() > MAX_NAME || name.contains(char::is_control) {
                return None;
            }
            own.extend(name.split('.').map(str::trim));
        }
        // These say where a JavaScript function is attached, and are no part of what people call it.
        let last = own.pop()?;
        if last != "exports" {
            own.retain(|part| !matches!(*part, "prototype" | "this" | "module" | "exports"));
        }
        let outer = self
            .scopes
            .iter()
            .rev()
            .find_map(|scope| scope.name.as_deref());
        let separator = match self.language {
            Language::Rust | Language::Ruby => "::",
            _ => ".",
        };
        Some(
            outer
                .into_iter()
                .chain(own)
                .chain([last])
                .collect::<Vec<_>>()
                .join(separator),
        )
    }
}
