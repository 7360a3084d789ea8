//! Runs programs in turns, prints their medians, and keeps count of missed targets.

use std::cell::Cell;
use std::time::Duration;

use crate::install::Peers;
use crate::support::{Scratch, median, nothing};

/// The peers are not run with more records than this.
pub const PEERS_UP_TO: usize = 10_000;

/// Who takes part.
pub struct Field {
    /// The first also prepares the data.
    pub builds: Vec<String>,
    pub sizes: Vec<usize>,
    pub peers: Peers,
    missed: Cell<usize>,
}

/// Does a job once, checks the result, and returns how long the job alone took. Each call gets a
/// number that no other in its race does.
pub struct Runner<'a> {
    name: String,
    run: Box<dyn Fn(usize) -> Duration + 'a>,
}

impl<'a> Runner<'a> {
    pub fn new(name: &str, run: impl Fn(usize) -> Duration + 'a) -> Self {
        Self {
            name: name.to_owned(),
            run: Box::new(run),
        }
    }
}

/// In each round every peer runs once, and then `true` and ours take `turns` turns.
#[derive(Clone, Copy)]
pub struct Schedule {
    pub rounds: usize,
    pub turns: usize,
}

/// Medians, in milliseconds.
pub struct Times {
    pub nothing: f64,
    pub ours: Vec<(String, f64)>,
    pub peers: Vec<(String, f64)>,
}

impl Field {
    pub fn new(builds: Vec<String>, sizes: Vec<usize>, peers: Peers) -> Self {
        for (nth, build) in builds.iter().enumerate() {
            println!("crumbs #{}: {build}", nth + 1);
        }
        Self {
            builds,
            sizes,
            peers,
            missed: Cell::new(0),
        }
    }

    /// A runner for each build.
    pub fn ours<'a>(
        &'a self,
        job: &str,
        run: impl Fn(&str, usize) -> Duration + Copy + 'a,
    ) -> Vec<Runner<'a>> {
        let runner = |(nth, build): (usize, &'a String)| {
            Runner::new(&format!("crumbs #{} {job}", nth + 1), move |n| {
                run(build, n)
            })
        };
        self.builds.iter().enumerate().map(runner).collect()
    }

    pub fn at_most(&self, what: &str, measured: f64, limit: f64) {
        self.judge(what, measured, "at most", limit, measured <= limit);
    }

    /// Holds each of ours against the fastest peer, if one ran.
    pub fn faster(&self, times: &Times, factor: f64) {
        self.faster_than(&times.ours, &times.peers, factor);
    }

    pub fn faster_than(&self, ours: &[(String, f64)], peers: &[(String, f64)], factor: f64) {
        let Some((peer, theirs)) = peers.iter().min_by(|a, b| a.1.total_cmp(&b.1)) else {
            return;
        };
        for (name, ms) in ours {
            let (what, measured) = (format!("{name}, times faster than {peer}"), theirs / ms);
            self.judge(&what, measured, "at least", factor, measured >= factor);
        }
    }

    fn judge(&self, what: &str, measured: f64, bound: &str, limit: f64, met: bool) {
        let verdict = if met { "met   " } else { "MISSED" };
        println!("  {verdict} {what}: {measured:.2} ({bound} {limit:.1})");
        self.missed.set(self.missed.get() + usize::from(!met));
    }

    pub fn missed(&self) -> usize {
        self.missed.get()
    }
}

/// The first round warms the caches, and is not counted.
pub fn race(
    title: &str,
    scratch: &Scratch,
    Schedule { rounds, turns }: Schedule,
    ours: Vec<Runner>,
    peers: Vec<Runner>,
) -> Times {
    println!("\n{title}");
    let baseline = Runner::new("true", |_| scratch.run(nothing(), &[], b"").1);
    let quick = 1 + ours.len();
    let all: Vec<_> = [baseline].into_iter().chain(ours).chain(peers).collect();
    let round = (quick..all.len()).chain((0..turns).flat_map(|_| 0..quick));
    let (mut times, mut numbers) = (vec![Vec::new(); all.len()], 0..);
    for nth_round in 0..=rounds {
        for (nth, number) in round.clone().zip(&mut numbers) {
            let took = (all[nth].run)(number);
            times[nth].extend((nth_round > 0).then_some(took));
        }
    }
    let names = all.into_iter().map(|runner| runner.name);
    let medians: Vec<_> = names.zip(times.into_iter().map(median)).collect();
    let nothing = medians[0].1;
    for (name, ms) in &medians {
        println!("  {name:<36} {ms:>9.2} ms {:>9.2} x true", ms / nothing);
    }
    Times {
        nothing,
        ours: medians[1..quick].to_vec(),
        peers: medians[quick..].to_vec(),
    }
}

#[track_caller]
pub fn expect(output: &str, wanted: &str) {
    assert!(output.contains(wanted), "no `{wanted}` in:\n{output}");
}
