//! Tells whether a session's host process is known to be gone. In doubt, it is not.

use std::fs;

use crumbtrail_model::text;
use crumbtrail_model::trail::Process;

/// The host above this process: the pid it `announced`, or on Linux the nearest ancestor that runs
/// a program of its `name`.
pub fn of_host(name: &str, announced: Option<u32>) -> Option<Process> {
    let pid = announced.or_else(|| ancestor_named(name))?;
    let process = Process {
        pid,
        scope: scope(),
    };
    exists(pid)?.then_some(process)
}

pub fn is_gone(process: &Process) -> bool {
    exists(process.pid) == Some(false) && process.scope == scope()
}

/// A sandbox or container has pids of its own, so a host outside it only looks gone.
fn scope() -> String {
    let namespace = fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    text::digest(namespace.as_os_str().as_encoded_bytes())
}

fn ancestor_named(name: &str) -> Option<u32> {
    let ancestors = std::iter::successors(parent("self"), |pid| parent(&pid.to_string()));
    ancestors.take(4).find(|pid| {
        // A shell's `-c 'crumbs hook --agent codex'` names the host too, but not as a program.
        let arguments = arguments_of(*pid);
        let mut programs = arguments.iter().filter(|it| !it.starts_with('-')).take(2);
        programs.any(|program| program.rsplit('/').next() == Some(name))
    })
}

/// A process's command line. Empty except on Linux.
pub fn arguments_of(pid: u32) -> Vec<String> {
    let line = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&line)
        .split_terminator('\0')
        .map(str::to_owned)
        .collect()
}

/// The fields of `/proc/<pid>/stat` after the program's name.
fn stat(pid: &str) -> Option<String> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    Some(stat.rsplit_once(") ")?.1.to_owned())
}

fn parent(pid: &str) -> Option<u32> {
    stat(pid)?.split(' ').nth(1)?.parse().ok()
}

#[cfg(unix)]
fn exists(pid: u32) -> Option<bool> {
    use rustix::process::{Pid, test_kill_process};
    let is_zombie = stat(&pid.to_string()).is_some_and(|stat| stat.starts_with('Z'));
    let pid = Pid::from_raw(pid.try_into().ok()?)?;
    Some(!is_zombie && test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
fn exists(_pid: u32) -> Option<bool> {
    None
}
