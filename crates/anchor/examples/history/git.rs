//! Reads a repository through the `git` program. Nothing is written to it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::Result;

/// Larger files are generated more often than not.
const MAX_BYTES: usize = 500_000;

/// The text files of a commit, by path.
pub type Tree = BTreeMap<String, String>;

pub struct Git(pub PathBuf);

impl Git {
    fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        command
            .arg("-C")
            .arg(&self.0)
            .args(["-c", "core.quotePath=false"])
            .args(args);
        command
    }

    pub fn run(&self, args: &[&str]) -> Result<String> {
        let output = self.command(args).output()?;
        if !output.status.success() {
            let message = String::from_utf8_lossy(&output.stderr);
            return Err(format!("git {}: {}", args.join(" "), message.trim()).into());
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    pub fn tree(&self, commit: &str) -> Result<Tree> {
        let mut child = self
            .command(&["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let mut requests = child.stdin.take().ok_or("no pipe to git")?;
        let mut replies = BufReader::new(child.stdout.take().ok_or("no pipe from git")?);

        let mut tree = Tree::new();
        for entry in self
            .run(&["ls-tree", "-rz", commit])?
            .split_terminator('\0')
        {
            let (about, path) = entry.split_once('\t').ok_or("unexpected tree entry")?;
            let ["100644" | "100755", _, id] = about.split(' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            writeln!(requests, "{id}")?;
            let mut header = String::new();
            replies.read_line(&mut header)?;
            let Some(Ok(size)) = header.split_whitespace().nth(2).map(str::parse::<usize>) else {
                continue;
            };
            let mut bytes = vec![0; size + 1];
            replies.read_exact(&mut bytes)?;
            bytes.pop();
            if size <= MAX_BYTES
                && !bytes.contains(&0)
                && let Ok(text) = String::from_utf8(bytes)
            {
                tree.insert(path.to_owned(), text);
            }
        }
        drop(requests);
        child.wait()?;
        Ok(tree)
    }
}
