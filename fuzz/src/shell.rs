//! Shell commands.

use crumbtrail_model::shell::analyze;

use crate::{fixtures, in_crates};

pub fn check(input: &[u8]) {
    let command = String::from_utf8_lossy(input);
    let analysis = analyze(&command);
    let acts = analysis.commits || analysis.moves_head || analysis.ours;
    assert!(!(analysis.read_only && acts));
    assert!(analysis.ours || !analysis.only_ours);
    assert!(analysis.reads.iter().all(|path| !path.is_empty()));

    // Nothing that follows a commit hides it from the guard, or changes what it holds.
    let after_commit = analyze(&format!("git commit -a\n{command}"));
    assert!(after_commit.commits && !after_commit.read_only);
    assert_eq!(after_commit.git[..1], analyze("git commit -a").git);

    // Text in quotes is only text.
    let quoted = format!("'{}'", command.replace('\'', r"'\''"));
    let echoed = analyze(&format!("echo {quoted}"));
    assert!(echoed.read_only && echoed.reads.is_empty() && echoed.git.is_empty());
}

/// The string literals of the unit tests.
pub fn seeds() -> Vec<Vec<u8>> {
    let source = fixtures(&in_crates("model/tests/shell.rs"), "").concat();
    let source = String::from_utf8(source).unwrap();
    let literals = source.lines().filter_map(|line| {
        let mut values = serde_json::Deserializer::from_str(&line[line.find('"')?..]).into_iter();
        values.next()?.ok()
    });
    literals.map(String::into_bytes).collect()
}
