//! Telling a program's options from its operands. `valued` lists the options that take a value.

use super::split::Word;

/// The arguments that are neither an option nor an option's value.
pub(super) fn operands<'a>(args: &'a [Word], valued: &[&str]) -> impl Iterator<Item = &'a Word> {
    let mut args = args.iter();
    let mut options_ended = false;
    std::iter::from_fn(move || {
        loop {
            let arg = args.next()?;
            match &*arg.text {
                text if options_ended || !is_option(text) => return Some(arg),
                "--" => options_ended = true,
                text if takes_value(text, valued) => _ = args.next(),
                _ => {}
            }
        }
    })
}

/// `args` from the first operand on.
pub(super) fn skip<'a>(mut args: &'a [Word], valued: &[&str]) -> &'a [Word] {
    while let Some(option) = args.first().filter(|arg| is_option(&arg.text)) {
        let len = if takes_value(&option.text, valued) {
            2
        } else {
            1
        };
        args = args.get(len..).unwrap_or_default();
    }
    args
}

/// Whether one of `words` is an argument, perhaps with `=value` after it.
pub(super) fn has(args: &[Word], words: &[&str]) -> bool {
    args.iter().any(|arg| {
        words.contains(
            &arg.text
                .split_once('=')
                .map_or(&*arg.text, |(name, _)| name),
        )
    })
}

/// Whether this short option is given, alone or in a cluster such as `-ni`.
pub(super) fn has_short(args: &[Word], letter: char) -> bool {
    args.iter()
        .any(|arg| cluster(&arg.text).is_some_and(|letters| letters.contains(letter)))
}

/// The options that are given, without their values, and with clusters taken apart.
pub(super) fn flags(args: &[Word], valued: &[&str]) -> Vec<String> {
    let mut flags = Vec::new();
    let mut args = args
        .iter()
        .map(|arg| &*arg.text)
        .take_while(|arg| *arg != "--");
    while let Some(arg) = args.find(|arg| is_option(arg)) {
        if takes_value(arg, valued) {
            args.next();
        }
        let Some(letters) = cluster(arg) else {
            flags.extend(arg.split('=').next().map(str::to_owned));
            continue;
        };
        for flag in letters.chars().map(|letter| format!("-{letter}")) {
            // The rest of the cluster is this option's value, as in `-mText` and git's `-uall`.
            let is_last = valued.contains(&&*flag) || flag == "-u";
            flags.push(flag);
            if is_last {
                break;
            }
        }
    }
    flags
}

fn is_option(text: &str) -> bool {
    text.len() > 1 && text.starts_with('-')
}

fn cluster(text: &str) -> Option<&str> {
    text.strip_prefix('-')
        .filter(|letters| !letters.starts_with('-'))
}

/// In a cluster, the first option that takes a value takes the rest, or else the next argument.
fn takes_value(option: &str, valued: &[&str]) -> bool {
    let is_valued = |letter: u8| {
        valued
            .iter()
            .any(|option| option.as_bytes() == [b'-', letter])
    };
    valued.contains(&option)
        || cluster(option).is_some_and(|letters| {
            letters
                .bytes()
                .position(is_valued)
                .is_some_and(|at| at + 1 == letters.len())
        })
}
