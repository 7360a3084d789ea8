//! Which commit a line or a file's last change came from.

use jiff::Timestamp;

use super::query::Git;

#[derive(Clone, Debug)]
pub struct CommitDetails {
    pub sha: String,
    pub subject: String,
    pub body: String,
    /// A rebase keeps the first and moves the second.
    pub authored: Timestamp,
    pub committed: Timestamp,
}

pub struct Blamed {
    /// `None` for a line that is not committed.
    pub sha: Option<String>,
    /// The file's name in that commit.
    pub path: String,
    pub text: String,
}

impl Git<'_> {
    /// It looks past changes of indentation, and moves within the file. `None` if git does not know the file.
    pub fn blame(self, path: &str, line: usize) -> Option<Blamed> {
        let options = [
            "-c",
            "core.quotePath=false",
            "blame",
            "--porcelain",
            "-w",
            "-M",
        ];
        let output =
            self.run(&[&options[..], &[&format!("-L{line},{line}"), "--", path]].concat())?;
        let after = |start| {
            output
                .lines()
                .find_map(|it| it.strip_prefix(start))
                .map(str::to_owned)
        };
        let sha = output
            .split(' ')
            .next()
            .filter(|it| it.bytes().any(|digit| digit != b'0'));
        Some(Blamed {
            sha: sha.map(str::to_owned),
            path: after("filename ")?,
            text: after("\t")?,
        })
    }

    /// The newest commit from `revision` back that changed one of `paths`; with none, `revision` itself.
    pub fn last_commit(self, revision: &str, paths: &[&str]) -> Option<CommitDetails> {
        let options = [
            "log",
            "-1",
            "--format=%H%x00%aI%x00%cI%x00%s%x00%b",
            "--end-of-options",
            revision,
            "--",
        ];
        let output = self.run(&[&options, paths].concat())?;
        let mut fields = output.split('\0').map(str::to_owned);
        Some(CommitDetails {
            sha: fields.next()?,
            authored: fields.next()?.parse().ok()?,
            committed: fields.next()?.parse().ok()?,
            subject: fields.next()?,
            body: fields.next()?,
        })
    }

    /// The lines that `commit` added to `path`, trimmed. `None` if git no longer has that commit.
    pub fn lines_added(self, commit: &str, path: &str) -> Option<Vec<String>> {
        let options = [
            "show",
            "--format=",
            "-U0",
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
            "--end-of-options",
        ];
        let diff = self.run(&[&options[..], &[commit, "--", path]].concat())?;
        let hunks = diff.lines().skip_while(|line| !line.starts_with("@@"));
        Some(
            hunks
                .filter_map(|line| Some(line.strip_prefix('+')?.trim().to_owned()))
                .collect(),
        )
    }
}
