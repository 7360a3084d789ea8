//! What a file's name says about its text.

/// A language whose symbols can be listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Language {
    Rust,
    Python,
    JavaScript,
    TypeScript,
    Tsx,
    Go,
    Java,
    C,
    Ruby,
}

/// The rules that tell layout from meaning.
///
/// A fingerprint names its dialect, so neither renaming a file nor teaching a later release more
/// extensions changes a digest.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Rust,
    Python,
    /// JavaScript and TypeScript.
    Script,
    Ruby,
    /// C's comments and quotes.
    Curly,
    /// Data and code in which indentation has meaning.
    Indented,
    /// Quotes are mere punctuation.
    Prose,
    Plain,
    /// Every byte has meaning.
    Binary,
}

impl Dialect {
    const ALL: [Self; 9] = [
        Self::Rust,
        Self::Python,
        Self::Script,
        Self::Ruby,
        Self::Curly,
        Self::Indented,
        Self::Prose,
        Self::Plain,
        Self::Binary,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Rust => "rust",
            Self::Python => "python",
            Self::Script => "script",
            Self::Ruby => "ruby",
            Self::Curly => "curly",
            Self::Indented => "indented",
            Self::Prose => "prose",
            Self::Plain => "plain",
            Self::Binary => "binary",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|dialect| dialect.name() == name)
    }
}

pub(crate) fn detect(path: &str) -> (Option<Language>, Dialect) {
    // A name without a dot, such as `Makefile`, stands in for its own extension.
    let extension = path.rsplit(['/', '\\', '.']).next().unwrap_or(path);
    match extension.to_ascii_lowercase().as_str() {
        "rs" => (Some(Language::Rust), Dialect::Rust),
        "py" | "pyi" | "pyw" => (Some(Language::Python), Dialect::Python),
        "js" | "jsx" | "mjs" | "cjs" => (Some(Language::JavaScript), Dialect::Script),
        "ts" | "mts" | "cts" => (Some(Language::TypeScript), Dialect::Script),
        "tsx" => (Some(Language::Tsx), Dialect::Script),
        "go" => (Some(Language::Go), Dialect::Curly),
        "java" => (Some(Language::Java), Dialect::Curly),
        "c" | "h" => (Some(Language::C), Dialect::Curly),
        "rb" | "rake" | "gemspec" | "rakefile" | "gemfile" => (Some(Language::Ruby), Dialect::Ruby),
        "vue" | "svelte" | "css" | "scss" | "less" => (None, Dialect::Script),
        "cc" | "cpp" | "cxx" | "hh" | "hpp" | "cs" | "kt" | "kts" | "swift" | "scala" | "dart"
        | "php" | "zig" | "proto" | "json" | "jsonc" => (None, Dialect::Curly),
        "yml" | "yaml" | "makefile" | "mk" | "hs" | "elm" | "nim" | "coffee" | "sass" | "pug"
        | "haml" | "bzl" | "gd" => (None, Dialect::Indented),
        "md" | "markdown" | "rst" | "txt" | "adoc" | "tex" => (None, Dialect::Prose),
        _ => (None, Dialect::Plain),
    }
}
