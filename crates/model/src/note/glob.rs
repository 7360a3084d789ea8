//! Globs in minimatch's dialect, which the manual promises and imported notes are written in.
//!
//! `globset` 0.4 fails 6 of the 15 patterns in `tests/sites.rs`: the four with extglobs such as
//! `*.@(js|ts)`, the one that starts with `!`, and the one with a folder named `[slug]`.
//!
//! Nothing is compiled, which suits a process that lives for a millisecond. Matching carries the
//! set of positions reached so far instead of backtracking, so no pattern takes exponential time.

use std::collections::BTreeSet;

/// Groups nested more deeply than this are read as plain text.
const MAX_DEPTH: usize = 3;

type Positions = BTreeSet<usize>;

#[derive(Debug)]
enum Node {
    Char(char),
    /// `?`
    One,
    /// `*`
    Run,
    /// `**/`
    Folders,
    /// `**` at the end.
    Everything,
    /// `[a-z]`, as it stands between the brackets.
    Class(Vec<char>),
    /// `{a,b}`, or `(a|b)` behind one of `@?*+!`.
    Group(char, Vec<Vec<Node>>),
}

#[derive(Debug)]
pub struct Glob {
    negated: bool,
    nodes: Vec<Node>,
}

impl Glob {
    /// Any text is a pattern: what does not parse stands for itself.
    pub fn new(pattern: &str) -> Self {
        let negated = pattern.starts_with('!') && !pattern.starts_with("!(");
        let pattern = &pattern[usize::from(negated)..];
        let start = if pattern.contains('/') { "" } else { "**/" };
        let end = if pattern.ends_with('/') { "**" } else { "" };
        let whole = format!("{start}{}{end}", pattern.trim_start_matches("./"));
        let nodes = parse(&whole.chars().collect::<Vec<_>>(), 0);
        Self { negated, nodes }
    }

    /// Whether `text` is more than a plain path.
    pub fn is_pattern(text: &str) -> bool {
        let nodes = parse(&text.chars().collect::<Vec<_>>(), 0);
        nodes.iter().any(|node| !matches!(node, Node::Char(_)))
    }

    pub fn matches(&self, path: &str) -> bool {
        let path: Vec<char> = path.chars().collect();
        advance(&self.nodes, &path, [0].into()).contains(&path.len()) != self.negated
    }

    /// The pattern with `*` for every part that is not literal.
    pub fn outline(&self) -> String {
        if self.negated {
            return "*".to_owned();
        }
        let mut outline = String::new();
        for node in &self.nodes {
            match node {
                Node::Char(c) => outline.push(*c),
                Node::Folders => outline.push_str("*/"),
                _ => outline.push('*'),
            }
        }
        outline
    }
}

fn parse(pattern: &[char], depth: usize) -> Vec<Node> {
    let (mut nodes, mut at) = (Vec::new(), 0);
    while let Some(&first) = pattern.get(at) {
        let rest = &pattern[at..];
        let starts_segment = at == 0 || pattern[at - 1] == '/';
        let plain = || match rest {
            ['*', '*', '/', ..] if starts_segment => (Node::Folders, 3),
            ['*', '*'] if starts_segment => (Node::Everything, 2),
            ['*', ..] => (Node::Run, 1),
            ['?', ..] => (Node::One, 1),
            _ => (Node::Char(first), 1),
        };
        let (node, length) = (group(rest, depth).or_else(|| class(rest))).unwrap_or_else(plain);
        nodes.push(node);
        at += length;
    }
    nodes
}

fn class(pattern: &[char]) -> Option<(Node, usize)> {
    let inside = pattern.strip_prefix(&['['])?;
    let length = 1 + inside.get(1..)?.iter().position(|&c| c == ']')?;
    Some((Node::Class(inside[..length].to_vec()), length + 2))
}

fn group(pattern: &[char], depth: usize) -> Option<(Node, usize)> {
    let (sign, mut start, [open, between, close]) = match pattern {
        _ if depth >= MAX_DEPTH => return None,
        ['{', ..] => ('@', 1, ['{', ',', '}']),
        [sign @ ('@' | '?' | '*' | '+' | '!'), '(', ..] => (*sign, 2, ['(', '|', ')']),
        _ => return None,
    };
    let (mut choices, mut nesting) = (Vec::new(), 0);
    for (at, &c) in pattern.iter().enumerate().skip(start) {
        if nesting == 0 && (c == between || c == close) {
            choices.push(&pattern[start..at]);
            start = at + 1;
            if c == close {
                let is_group = open == '(' || choices.len() > 1;
                let choices = choices.iter().map(|choice| parse(choice, depth + 1));
                return is_group.then(|| (Node::Group(sign, choices.collect()), at + 1));
            }
        }
        nesting += i32::from(c == open) - i32::from(c == close);
    }
    None
}

/// Where in `path` a match of `nodes` can end if it starts at one of `from`.
fn advance(nodes: &[Node], path: &[char], from: Positions) -> Positions {
    nodes.iter().fold(from, |from, node| {
        let ends = from.into_iter().flat_map(|at| ends(node, path, at));
        ends.collect()
    })
}

fn ends(node: &Node, path: &[char], at: usize) -> Vec<usize> {
    let next = path.get(at).copied();
    let one_if = |fits: bool| Vec::from_iter(fits.then_some(at + 1));
    let in_segment = || at..=at + path[at..].iter().take_while(|&&c| c != '/').count();
    match node {
        Node::Char(c) => one_if(next == Some(*c)),
        Node::One => one_if(next.is_some_and(|c| c != '/')),
        Node::Run => in_segment().collect(),
        Node::Folders => (at..=path.len())
            .filter(|&end| end == at || path[end - 1] == '/')
            .collect(),
        Node::Everything => vec![path.len()],
        Node::Class(class) => {
            let mut ends = one_if(next.is_some_and(|c| c != '/' && is_in(class, c)));
            // Web frameworks name folders like `[slug]`, so a class also matches its own spelling.
            let spelling = [&['['], &class[..], &[']']].concat();
            ends.extend((path[at..].starts_with(&spelling)).then_some(at + spelling.len()));
            ends
        }
        Node::Group(sign, choices) => {
            let once = |from: &Positions| -> Positions {
                let ends = |choice: &Vec<Node>| advance(choice, path, from.clone());
                choices.iter().flat_map(ends).collect()
            };
            let mut reached = once(&[at].into());
            if *sign == '!' {
                return in_segment().filter(|end| !reached.contains(end)).collect();
            }
            let mut newest = reached.clone();
            while matches!(sign, '*' | '+') && !newest.is_empty() {
                newest = &once(&newest) - &reached;
                reached.extend(&newest);
            }
            reached.extend(matches!(sign, '*' | '?').then_some(at));
            reached.into_iter().collect()
        }
    }
}

fn is_in(class: &[char], c: char) -> bool {
    let (negated, mut rest) = match class {
        ['!' | '^', rest @ ..] => (true, rest),
        all => (false, all),
    };
    loop {
        rest = match rest {
            [] => return negated,
            [low, '-', high, ..] if (*low..=*high).contains(&c) => return !negated,
            [_, '-', _, rest @ ..] => rest,
            [only, ..] if *only == c => return !negated,
            [_, rest @ ..] => rest,
        }
    }
}
