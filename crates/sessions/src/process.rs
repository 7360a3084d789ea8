//! Tells whether a session's host process is known to be gone. In doubt, it is not.

use std::fs;

use crumbtrail_model::text;
use crumbtrail_model::trail::Process;
use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// The host above this process: the pid it `announced`, or the nearest ancestor that runs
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
    let ancestors = std::iter::successors(parent_of(std::process::id()), |&pid| parent_of(pid));
    ancestors.take(4).find(|pid| {
        // A shell's `-c 'crumbs hook --agent codex'` names the host too, but not as a program.
        let arguments = arguments_of(*pid);
        let mut programs = arguments.iter().filter(|it| !it.starts_with('-')).take(2);
        programs.any(|program| {
            program.trim_end_matches(".exe").rsplit(['/', '\\']).next() == Some(name)
        })
    })
}

/// A process's command line.
pub fn arguments_of(pid: u32) -> Vec<String> {
    let words = |it: &sysinfo::Process| {
        it.cmd()
            .iter()
            .map(|word| word.to_string_lossy().into_owned())
            .collect()
    };
    look_up(pid, words).unwrap_or_default()
}

pub fn parent_of(pid: u32) -> Option<u32> {
    Some(look_up(pid, sysinfo::Process::parent)??.as_u32())
}

fn look_up<T>(pid: u32, read: impl FnOnce(&sysinfo::Process) -> T) -> Option<T> {
    let (mut system, pid) = (System::new(), Pid::from_u32(pid));
    let details = ProcessRefreshKind::nothing()
        .without_tasks()
        .with_cmd(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), true, details);
    system.process(pid).map(read)
}

/// A sandbox may hide a process from the list, but not from a signal.
#[cfg(unix)]
pub fn exists(pid: u32) -> Option<bool> {
    let is_zombie = look_up(pid, sysinfo::Process::status) == Some(sysinfo::ProcessStatus::Zombie);
    let pid = rustix::process::Pid::from_raw(pid.try_into().ok()?)?;
    Some(!is_zombie && rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

#[cfg(not(unix))]
pub fn exists(pid: u32) -> Option<bool> {
    Some(look_up(pid, |_| ()).is_some())
}
