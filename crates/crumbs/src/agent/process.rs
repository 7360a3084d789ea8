//! Waits for an agent's process as a shell would, and can end it with all that it has started.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};
use sysinfo::{
    Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System, UpdateKind,
};

use super::terminal::Terminal;

const TICK: Duration = Duration::from_millis(50);
/// An agent's last hooks run in this time.
const GRACE: Duration = Duration::from_secs(6);

#[cfg(unix)]
const CAUGHT: &[i32] = &[
    SIGINT,
    SIGTERM,
    signal_hook::consts::SIGHUP,
    signal_hook::consts::SIGQUIT,
];
#[cfg(not(unix))]
const CAUGHT: &[i32] = &[SIGINT, SIGTERM];

pub enum Ending {
    Exited(ExitStatus),
    /// It exited after a signal that this process got too, such as Ctrl-C.
    Interrupted(ExitStatus),
    /// It was ended from here.
    Stopped,
}

/// From its creation on, a signal no longer ends this process by itself.
pub struct Signals(Arc<AtomicUsize>);

impl Signals {
    pub fn catch() -> io::Result<Self> {
        let last = Arc::new(AtomicUsize::new(0));
        for &signal in CAUGHT {
            signal_hook::flag::register_usize(signal, last.clone(), signal as usize)?;
        }
        Ok(Self(last))
    }

    fn take(&self) -> Option<i32> {
        Some(self.0.swap(0, Ordering::Relaxed) as i32).filter(|&signal| signal != 0)
    }

    /// Ends this process as the last signal would have, if there was one.
    pub fn obey(&self) {
        if let Some(signal) = self.take() {
            die_of(signal);
        }
    }
}

/// A descendant with `daemon_argument` serves other terminals too, and is never ended.
pub fn supervise(
    mut command: Command,
    daemon_argument: Option<&str>,
    is_unattended: bool,
    signals: &Signals,
    mut must_stop: impl FnMut(u32) -> bool,
) -> io::Result<Ending> {
    let terminal = Terminal::as_it_is();
    let (mut child, mut is_interrupted) = (command.spawn()?, false);
    loop {
        let exited = child.try_wait()?;
        match signals.take() {
            // The terminal has sent it to the agent too, which may well go on.
            Some(signal) if !is_unattended && !is_to_end(signal) => {}
            Some(signal) => {
                is_interrupted = true;
                if exited.is_none() {
                    send(&processes(), &[Pid::from_u32(child.id())], signal);
                }
            }
            None => {}
        }
        match exited {
            Some(status) if is_interrupted => return Ok(Ending::Interrupted(status)),
            Some(status) => return Ok(Ending::Exited(status)),
            None if !is_interrupted && must_stop(child.id()) => break,
            None => std::thread::sleep(TICK),
        }
    }
    end(&mut child, daemon_argument)?;
    terminal.restore(!is_unattended);
    Ok(Ending::Stopped)
}

fn is_to_end(signal: i32) -> bool {
    #[cfg(unix)]
    return [SIGTERM, signal_hook::consts::SIGHUP].contains(&signal);
    #[cfg(not(unix))]
    return signal == SIGTERM;
}

/// Asks the agent to exit, then whatever it has left running, and kills what does not.
fn end(child: &mut Child, daemon_argument: Option<&str>) -> io::Result<()> {
    let family = family_of(&processes(), child.id(), daemon_argument);
    send(&processes(), &family[..1], SIGTERM);
    wait_until(|| !matches!(child.try_wait(), Ok(None)));
    send(&processes(), &family, SIGTERM);
    let running = |system: &System| {
        let all = family.iter().filter_map(|&pid| system.process(pid));
        all.filter(|it| it.status() != ProcessStatus::Zombie)
            .count()
    };
    wait_until(|| running(&processes()) == 0);
    let system = processes();
    for process in family.iter().filter_map(|&pid| system.process(pid)) {
        process.kill();
    }
    child.wait().map(drop)
}

fn wait_until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() && start.elapsed() < GRACE {
        std::thread::sleep(TICK);
    }
}

fn processes() -> System {
    let mut system = System::new();
    system.refresh_processes_specifics(
        ProcessesToUpdate::All,
        true,
        ProcessRefreshKind::nothing()
            .with_cmd(UpdateKind::Always)
            .without_tasks(),
    );
    system
}

/// `pid` first, then its descendants, but for those below one with the argument `except`.
fn family_of(system: &System, pid: u32, except: Option<&str>) -> Vec<Pid> {
    let (mut family, mut next) = (vec![Pid::from_u32(pid)], 0);
    while let Some(&parent) = family.get(next) {
        let children = system
            .processes()
            .values()
            .filter(|it| it.parent() == Some(parent))
            .filter(|it| except.is_none_or(|word| it.cmd().iter().all(|it| it != word)));
        let children: Vec<_> = children
            .map(|it| it.pid())
            .filter(|it| !family.contains(it))
            .collect();
        family.extend(children);
        next += 1;
    }
    family
}

/// Whether `pid` is running, and is neither `ancestor` nor started by it.
pub(super) fn is_outside(pid: u32, ancestor: u32) -> bool {
    let (system, pid) = (processes(), Pid::from_u32(pid));
    system.process(pid).is_some() && !family_of(&system, ancestor, None).contains(&pid)
}

/// Windows has no signals, and ends the process.
fn send(system: &System, pids: &[Pid], signal: i32) {
    let signal = if signal == SIGINT {
        Signal::Interrupt
    } else {
        Signal::Term
    };
    for process in pids.iter().filter_map(|&pid| system.process(pid)) {
        process.kill_with(signal).unwrap_or_else(|| process.kill());
    }
}

/// Ends this process as the agent ended, so that a shell or script sees no difference.
pub fn exit_like(status: ExitStatus) -> ! {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        die_of(signal);
    }
    std::process::exit(status.code().unwrap_or(1))
}

fn die_of(signal: i32) -> ! {
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    std::process::exit(128 + signal)
}
