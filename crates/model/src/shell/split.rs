//! Cuts shell text into simple commands. Of how they are joined, only `&` matters to the analysis.

use std::mem;

use super::{MAX_VALUE, MAX_WORDS};

/// How deep subshells and substitutions may nest before the rest is given up on.
const MAX_DEPTH: usize = 24;

pub(super) enum Part {
    Command(Command),
    /// The start of a subshell, whose `cd` ends with it.
    Enter,
    Leave,
    /// A here-document that a shell is given to run.
    Script(String),
    /// The commands before it go on in the background.
    Background,
    /// Text that may run anything.
    Unknown,
    /// The rest of the text, which is past a limit.
    TooMuch,
}

#[derive(Default)]
pub(super) struct Command {
    pub words: Vec<Word>,
    /// Files redirected to its input.
    pub inputs: Vec<Word>,
    /// Whether it redirects output to a file.
    pub writes: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Word {
    /// Without quotes and escapes.
    pub text: String,
    /// Whether the shell would replace some of it: a variable, a substitution, a glob.
    pub expands: bool,
}

impl Word {
    /// The word as plain text, if all that the shell would do to it is match it against files.
    pub fn pattern(&self) -> Option<Self> {
        let is_plain =
            !self.text.is_empty() && self.text != "{}" && !self.text.contains(['$', '~']);
        (self.expands && is_plain).then(|| Self {
            text: self.text.clone(),
            expands: false,
        })
    }

    /// The words that this one stands for, if it starts with one of `variables`; else itself.
    pub fn with(&self, variables: &[(String, Vec<Self>)]) -> Vec<Self> {
        if !self.expands {
            return vec![self.clone()];
        }
        let is_name = |c: char| c.is_alphanumeric() || c == '_';
        let replace = |(name, values): &(String, Vec<Self>)| {
            let rest = self.text.strip_prefix('$')?;
            // It is copied for each value.
            let rest = Some(rest).filter(|rest| rest.len() <= MAX_VALUE)?;
            let rest = match rest.strip_prefix('{') {
                Some(braced) => braced.strip_prefix(name)?.strip_prefix('}')?,
                None => (rest.strip_prefix(name)).filter(|rest| !rest.starts_with(is_name))?,
            };
            let joined = |value: &Self| Self {
                text: format!("{}{rest}", value.text),
                expands: value.expands || rest.contains(['$', '*', '?', '{']),
            };
            Some(values.iter().map(joined).collect())
        };
        (variables.iter().find_map(replace)).unwrap_or_else(|| vec![self.clone()])
    }
}

struct Heredoc {
    delimiter: String,
    expands: bool,
}

pub(super) fn split(text: &str) -> Vec<Part> {
    let mut splitter = Splitter {
        rest: text,
        parts: Vec::new(),
        heredocs: Vec::new(),
        depth: 0,
        words: 0,
        closer: None,
        is_arithmetic: false,
    };
    splitter.commands();
    splitter.parts
}

struct Splitter<'a> {
    rest: &'a str,
    parts: Vec<Part>,
    /// Those whose bodies start after this line.
    heredocs: Vec<Heredoc>,
    depth: usize,
    /// Words and subshells so far.
    words: usize,
    /// What ends the subshell being read.
    closer: Option<char>,
    /// Inside `((` and `))`, where `<<` is a shift.
    is_arithmetic: bool,
}

impl Splitter<'_> {
    fn commands(&mut self) {
        let mut command = Command::default();
        while let Some(c) = self.peek() {
            if self.closer == Some(c) {
                self.next();
                break;
            }
            if self.eat("\\\n") || self.eat("\\\r\n") || self.redirection(&mut command) {
                continue;
            }
            if self.eat("&&") || self.eat("|&") {
                self.finish(mem::take(&mut command));
                continue;
            }
            match c {
                ' ' | '\t' | '\r' => _ = self.next(),
                '#' => self.rest = self.rest.trim_start_matches(|c| c != '\n'),
                '\n' | ';' | '&' | '|' | '(' | ')' => {
                    self.next();
                    self.finish(mem::take(&mut command));
                    match c {
                        '\n' => self.skip_heredocs(),
                        '(' => self.subshell(')'),
                        '&' => self.parts.push(Part::Background),
                        _ => {}
                    }
                }
                _ => command.words.push(self.word()),
            }
        }
        self.finish(command);
    }

    fn finish(&mut self, command: Command) {
        if command.writes || !command.words.is_empty() || !command.inputs.is_empty() {
            self.parts.push(Part::Command(command));
        }
    }

    fn count_word(&mut self) {
        self.words += 1;
        if self.words > MAX_WORDS {
            self.give_up();
        }
    }

    fn give_up(&mut self) {
        self.rest = "";
        self.parts.push(Part::TooMuch);
    }

    fn subshell(&mut self, closer: char) {
        self.count_word();
        if self.depth == MAX_DEPTH {
            return self.give_up();
        }
        let outer = self.closer.replace(closer);
        let was_arithmetic = self.is_arithmetic;
        self.is_arithmetic |= self.rest.starts_with('(');
        self.depth += 1;
        self.parts.push(Part::Enter);
        self.commands();
        self.parts.push(Part::Leave);
        self.depth -= 1;
        (self.closer, self.is_arithmetic) = (outer, was_arithmetic);
    }

    /// Reads a redirection, if one is next.
    fn redirection(&mut self, command: &mut Command) -> bool {
        const OPERATORS: [&str; 14] = [
            "<(", ">(", "<<<", "<<-", "<<", "<&", "<>", "<", "&>>", "&>", ">>", ">&", ">|", ">",
        ];
        let rest = self.rest.trim_start_matches(|c: char| c.is_ascii_digit());
        let Some(operator) = OPERATORS
            .into_iter()
            .find(|operator| rest.starts_with(operator))
        else {
            return false;
        };
        self.rest = rest[operator.len()..].trim_start_matches([' ', '\t']);
        if operator.ends_with('(') {
            self.subshell(')');
            command.words.push(Word {
                text: String::new(),
                expands: true,
            });
            return true;
        }
        let is_quoted = self.rest.starts_with(['\'', '"', '\\']);
        let target = self.word();
        match operator {
            "<<" | "<<-" if self.is_arithmetic => {}
            "<<" | "<<-" => self.heredocs.push(Heredoc {
                delimiter: target.text,
                expands: !is_quoted,
            }),
            "<" => command.inputs.push(target),
            "<<<" | "<&" => {}
            ">&" if target.text == "-" || target.text.parse::<u8>().is_ok() => {}
            _ => {
                command.writes |= !matches!(
                    &*target.text,
                    "/dev/null" | "/dev/stdout" | "/dev/stderr" | "$null" | "NUL"
                )
            }
        }
        true
    }

    fn skip_heredocs(&mut self) {
        let is_shell = |word: &Word| matches!(&*word.text, "sh" | "bash" | "zsh");
        let feeds_shell = matches!(self.parts.last(), Some(Part::Command(command))
            if command.words.iter().rfind(|word| !word.text.starts_with('-')).is_some_and(is_shell));
        for Heredoc { delimiter, expands } in mem::take(&mut self.heredocs) {
            let (mut script, mut substitutes) = (String::new(), false);
            while !self.rest.is_empty() {
                let line;
                (line, self.rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
                if line.trim() == delimiter {
                    break;
                }
                substitutes |= expands && (line.contains("$(") || line.contains('`'));
                if feeds_shell {
                    script.extend([line, "\n"]);
                }
            }
            self.parts.extend(substitutes.then_some(Part::Unknown));
            self.parts
                .extend(feeds_shell.then_some(Part::Script(script)));
        }
    }

    fn word(&mut self) -> Word {
        self.count_word();
        let mut word = Word {
            text: String::new(),
            expands: self.rest.starts_with('~'),
        };
        while let Some(c) = self
            .peek()
            .filter(|&c| !" \t\r\n;&|<>()".contains(c) && Some(c) != self.closer)
        {
            self.next();
            match c {
                '\'' => {
                    let quoted;
                    (quoted, self.rest) = self.rest.split_once('\'').unwrap_or((self.rest, ""));
                    word.text.push_str(quoted);
                }
                '"' => self.double_quoted(&mut word),
                // Nobody escapes a letter in mid-word, so this is a Windows path.
                '\\' if !word.text.is_empty() && self.rest.starts_with(char::is_alphanumeric) => {
                    word.text.push(c)
                }
                '\\' => word.text.extend(self.next().filter(|&c| c != '\n')),
                '$' if self.eat("'") => self.escaped_until_quote(&mut word),
                '$' | '`' => self.expansion(c, &mut word),
                _ => {
                    word.expands |= matches!(c, '*' | '?' | '{');
                    word.text.push(c);
                }
            }
        }
        word
    }

    fn double_quoted(&mut self, word: &mut Word) {
        while let Some(c) = self.next().filter(|&c| c != '"') {
            match c {
                '\\' if self.rest.starts_with(['"', '\\', '$', '`']) => {
                    word.text.extend(self.next())
                }
                '$' | '`' => self.expansion(c, word),
                _ => word.text.push(c),
            }
        }
    }

    /// The inside of `$'…'`, where a quote can be escaped.
    fn escaped_until_quote(&mut self, word: &mut Word) {
        while let Some(c) = self.next().filter(|&c| c != '\'') {
            word.expands |= c == '\\';
            word.text
                .extend(if c == '\\' { self.next() } else { Some(c) });
        }
    }

    /// Reads on after a `$` or a backtick.
    fn expansion(&mut self, sigil: char, word: &mut Word) {
        word.expands = true;
        word.text.push('$');
        if sigil == '`' {
            self.subshell('`');
        } else if self.eat("(") {
            self.subshell(')');
        }
    }

    fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    fn next(&mut self) -> Option<char> {
        let c = self.peek()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }
}
