//! Times whole processes beside one that does nothing, so that results are ratios within one run.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

pub const CRUMBS: &str = env!("CARGO_BIN_EXE_crumbs");
/// Makes the benchmark run the rest of its arguments once, and print that process's peak memory.
const PEAK: &str = "--peak-memory-of";

/// A git repository and a home, both thrown away afterwards.
pub struct Scratch {
    home: TempDir,
    pub root: PathBuf,
    /// Where `crumbs` looks for its model. There is none, unless this is changed.
    pub models: PathBuf,
}

impl Scratch {
    pub fn new() -> Self {
        let home = TempDir::new().unwrap();
        let root = dunce::canonicalize(home.path()).unwrap().join("shop");
        std::fs::create_dir(&root).unwrap();
        let models = home.path().join("models");
        let scratch = Self { home, root, models };
        scratch.run("git", &["init", "-qb", "main"], b"");
        scratch
    }

    pub fn data(&self) -> PathBuf {
        self.home.path().join("data")
    }

    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.root).env_clear();
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
            .env("HOME", self.home.path())
            .env("CRUMBS_HOME", self.data())
            .env("CRUMBS_MODELS", &self.models);
        command
    }

    /// Runs a program that must succeed. Returns what it printed and how long it took.
    pub fn run(
        &self,
        program: impl AsRef<Path>,
        arguments: &[&str],
        input: &[u8],
    ) -> (String, Duration) {
        let mut command = self.command(program);
        command.args(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        command.stderr(Stdio::piped());
        let start = Instant::now();
        let mut child = command.spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(input);
        let output = child.wait_with_output().unwrap();
        let took = start.elapsed();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{command:?}: {complaint}");
        (String::from_utf8(output.stdout).unwrap(), took)
    }

    #[allow(dead_code)] // each benchmark uses a part of what they share
    pub fn commit_all(&self) {
        self.run("git", &["add", "."], b"");
        let author = [
            "-c",
            "user.name=bench",
            "-c",
            "user.email=bench@example.com",
            "-c",
            "gc.auto=0",
        ];
        self.run(
            "git",
            &[&author[..], &["commit", "-qm", "All"]].concat(),
            b"",
        );
    }

    /// In megabytes. It is measured from a fresh process, since the system only reports the peak
    /// over all children.
    pub fn peak_memory(&self, program: &str, arguments: &[&str], input: &[u8]) -> f64 {
        let arguments = [&[PEAK, program], arguments].concat();
        let (bytes, _) = self.run(std::env::current_exe().unwrap(), &arguments, input);
        bytes.trim().parse::<f64>().unwrap() / 1e6
    }
}

/// Call first in `main`.
pub fn serve_peak_memory() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [flag, program, rest @ ..] = &arguments[..] else {
        return;
    };
    if flag == PEAK {
        assert!(
            Command::new(program)
                .args(rest)
                .stdout(Stdio::null())
                .status()
                .unwrap()
                .success()
        );
        #[cfg(unix)]
        {
            use nix::sys::resource::{UsageWho, getrusage};
            let peak = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss();
            println!(
                "{}",
                peak * if cfg!(target_os = "macos") { 1 } else { 1024 }
            );
        }
        std::process::exit(0);
    }
}

/// The program that does nothing.
pub fn nothing() -> &'static Path {
    let known = ["/bin/true", "/usr/bin/true"].map(Path::new);
    known
        .into_iter()
        .find(|path| path.exists())
        .expect("the benchmark needs `true`")
}

/// In milliseconds.
pub fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1000.0
}

/// What all finished children have used so far. Not a number where the system does not tell.
#[allow(dead_code)] // each benchmark uses a part of what they share
pub fn processor_seconds() -> f64 {
    #[cfg(unix)]
    {
        use nix::sys::resource::{UsageWho, getrusage};
        use nix::sys::time::TimeValLike;
        let used = getrusage(UsageWho::RUSAGE_CHILDREN).unwrap();
        (used.user_time() + used.system_time()).num_microseconds() as f64 / 1e6
    }
    #[cfg(not(unix))]
    f64::NAN
}
