//! A git remote, reached through a bare repository in the data folder. So the user's own repository
//! gets no object and no ref.

use std::collections::{BTreeMap, HashMap};
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crumbtrail_core::git::Git;
use crumbtrail_core::{Error, Project, Result, disk};

pub const REFS: &str = "refs/crumbtrail/sync/";
const LOCAL: &str = "refs/sync";
const TIMEOUT: Duration = Duration::from_secs(3600);

/// The blobs of a commit, by their paths.
pub type Tree = BTreeMap<String, String>;

pub struct Remote {
    pub url: String,
    folder: PathBuf,
    variables: Vec<(String, String)>,
}

/// The address of the remote that the user typed: a name, an address or a path.
pub fn address(project: &Project, typed: &str) -> Result<String> {
    let named = project.git().and_then(|git| {
        git.call(&["remote", "get-url", "--push", "--", typed], &[])
            .ok()
    });
    let (url, from) = match named {
        Some(url) => (
            String::from_utf8_lossy(&url).trim().to_owned(),
            &project.root,
        ),
        None => (typed.to_owned(), &project.cwd),
    };
    match from.join(&url) {
        path if path.exists() => Ok(disk::resolve(&path).to_string_lossy().into_owned()),
        _ if url.contains(':') && !url.starts_with('-') => Ok(url),
        _ => Err(Error::rejected(
            "NOT_FOUND",
            format!(
                "this repository has no remote named `{url}`. Name one of its remotes, an address or a folder"
            ),
        )),
    }
}

impl Remote {
    pub fn new(project: &Project, url: String, folder: PathBuf) -> Self {
        // The repository's own ways to reach and log in to a remote hold here too.
        let pattern = r"^(credential\.|http\.|url\.|core\.sshcommand$)";
        let own = project.git().and_then(|git| {
            git.call(&["config", "--local", "-z", "--get-regexp", pattern], &[])
                .ok()
        });
        let own = String::from_utf8_lossy(&own.unwrap_or_default()).into_owned();
        let settings = own.split('\0').filter_map(|it| it.split_once('\n'));
        let settings = settings.chain([
            ("gc.auto", "0"),
            ("maintenance.auto", "false"),
            ("core.compression", "0"),
        ]);
        let first: usize = (project.env.var)("GIT_CONFIG_COUNT")
            .and_then(|it| it.parse().ok())
            .unwrap_or(0);
        let (mut variables, mut count) = (vec![("GIT_DIR".to_owned(), ".".to_owned())], first);
        for (key, value) in settings {
            variables.push((format!("GIT_CONFIG_KEY_{count}"), key.to_owned()));
            variables.push((format!("GIT_CONFIG_VALUE_{count}"), value.to_owned()));
            count += 1;
        }
        variables.push(("GIT_CONFIG_COUNT".to_owned(), count.to_string()));
        Self {
            url,
            folder,
            variables,
        }
    }

    fn git(&self) -> Result<Git<'_>> {
        let git = Git::new(&self.folder)
            .with_variables(&self.variables)
            .until(Some(Instant::now() + TIMEOUT));
        if !self.folder.join("HEAD").exists() {
            disk::create_private_dir(&self.folder).map_err(Error::io("create", &self.folder))?;
            git.call(&["init", "--quiet", "--bare", "--template="], &[])?;
        }
        Ok(git)
    }

    fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.git()?.call(arguments, &[])?).into_owned())
    }

    /// The commit of each ref that a sync has made there.
    pub fn refs(&self) -> Result<HashMap<String, String>> {
        let listed = self.text(&["ls-remote", "--", &self.url, &format!("{REFS}*")])?;
        let refs = listed.lines().filter_map(|line| line.split_once('\t'));
        Ok(refs
            .map(|(commit, name)| (name.to_owned(), commit.to_owned()))
            .collect())
    }

    /// `None` if this machine does not have that commit.
    pub fn tree(&self, commit: &str) -> Option<Tree> {
        let listed = self
            .text(&["ls-tree", "-r", "-z", "--end-of-options", commit])
            .ok()?;
        let blobs = listed.split('\0').filter_map(|line| {
            let (about, path) = line.split_once('\t')?;
            Some((path.to_owned(), about.rsplit(' ').next()?.to_owned()))
        });
        Some(blobs.collect())
    }

    pub fn fetch(&self, reference: &str) -> Result {
        let refs = format!("+{reference}:{LOCAL}");
        self.text(&["fetch", "--quiet", "--no-tags", "--", &self.url, &refs])
            .map(drop)
    }

    pub fn blobs<'i>(
        &self,
        ids: impl Iterator<Item = &'i str>,
    ) -> Result<HashMap<String, Vec<u8>>> {
        Ok(self.git()?.blobs(ids)?)
    }

    /// A commit of the `kept` blobs and the `new` files. Without a parent it leaves all history behind.
    pub fn commit(
        &self,
        parent: Option<&str>,
        kept: &Tree,
        new: &[(String, Vec<u8>)],
    ) -> Result<String> {
        let mut script = format!(
            "reset {LOCAL}\ncommit {LOCAL}\nmark :1\ncommitter crumbs <> 0 +0000\ndata 0\n"
        );
        script.extend(parent.map(|parent| format!("from {parent}\ndeleteall\n")));
        script.extend(
            kept.iter()
                .map(|(path, blob)| format!("M 100644 {blob} {path}\n")),
        );
        let mut script = script.into_bytes();
        for (path, bytes) in new {
            let _ = writeln!(script, "M 100644 inline {path}\ndata {}", bytes.len());
            script.extend(bytes);
        }
        script.extend(b"\n\nget-mark :1\n");
        let commit = self
            .git()?
            .call(&["fast-import", "--quiet", "--force", "--depth=0"], &script)?;
        Ok(String::from_utf8_lossy(&commit).trim().to_owned())
    }

    /// Fails unless the ref is still at `expected`.
    pub fn push(&self, reference: &str, commit: &str, expected: Option<&str>) -> Result {
        let lease = format!(
            "--force-with-lease={reference}:{}",
            expected.unwrap_or_default()
        );
        let refs = format!("{commit}:{reference}");
        self.text(&[
            "push",
            "--quiet",
            "--no-verify",
            "--no-signed",
            &lease,
            "--",
            &self.url,
            &refs,
        ])
        .map(drop)
    }

    /// Drops this machine's copies of what the ref no longer leads to.
    pub fn prune(&self) -> Result {
        self.text(&["gc", "--quiet", "--prune=now"]).map(drop)
    }
}
