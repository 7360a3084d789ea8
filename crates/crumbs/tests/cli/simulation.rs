//! Random work by several sessions, with faults, against a model that only knows which words were
//! acknowledged on which branch. The binary is the real one: strace injects crashes and a full disk
//! into its system calls, libfaketime sets its clock, and setpriv makes file modes bind root too.

#![cfg(target_os = "linux")]

mod clock;
mod sessions;
mod world;

use world::{Fault, World, Write};

/// Every call by which a write reaches the disk. Arm has only `mkdirat` and the like, so those are patterns.
const STEPS: [&str; 8] = [
    "/^mkdir",
    "write",
    "pwrite64",
    "fsync",
    "ftruncate",
    "/^rename",
    "/^unlink",
    "flock",
];
const KILL: &str = "signal=KILL";
const FULL_DISK: &str = "error=ENOSPC";

/// Knuth's linear congruential generator, so that a seed means the same in every release.
pub struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = (self.0.wrapping_mul(6364136223846793005)).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

fn seeds() -> u64 {
    std::env::var("CRUMBS_SEEDS").map_or(3, |seeds| seeds.parse().unwrap())
}

/// Injects each fault into the first call of each step, then into the second, until there is none.
fn at_each_step(steps: &[&'static str], attempt: impl Fn(&mut World, usize, Fault) -> bool) {
    for fault in [KILL, FULL_DISK] {
        let mut world = World::new(0);
        for step in steps {
            let mut nth = 1;
            while attempt(&mut world, nth, Fault::Injected(step, fault, nth)) {
                world.assert_whole(&format!("{fault} at {step} {nth}"));
                nth += 1;
            }
            assert!(nth > 1, "there is no call of {step}");
        }
        world.assert_whole(fault);
        world.assert_the_index_adds_nothing(fault);
    }
}

#[test]
#[ignore = "needs strace and faketime"]
fn a_crash_or_a_full_disk_at_each_step_of_a_save_loses_nothing() {
    at_each_step(&STEPS, |world, nth, fault| {
        world.write(Write::Save, nth % 2 == 0, fault)
    });
}

/// The steps in the databases are those of a save.
#[test]
#[ignore = "needs strace and faketime"]
fn a_crash_or_a_full_disk_at_each_step_of_a_move_between_shelves_loses_nothing() {
    for private in [false, true] {
        at_each_step(
            &["write", "fsync", "/^rename", "/^unlink"],
            |world, _, fault| world.add_and_move(private, fault),
        );
    }
}

/// `CRUMBS_SEEDS=100` runs more.
#[test]
#[ignore = "needs strace and faketime"]
fn random_work_with_faults_loses_nothing_acknowledged() {
    for seed in 0..seeds() {
        let mut world = World::new(seed);
        // Each of these in turn, in a random order, so that no run leaves one out.
        let mut turns: Vec<_> = (0..72).map(|n| n % 24).collect();
        while !turns.is_empty() {
            let when = format!("seed {seed}, {} turns from the end", turns.len());
            let write = world
                .random
                .pick(&[Write::Save, Write::Save, Write::Task, Write::Card]);
            let private = world.random.below(3) == 0;
            match turns.swap_remove(world.random.below(turns.len())) {
                0..5 => drop(world.write(write, private, Fault::None)),
                5..9 => {
                    let (step, fault) = (
                        world.random.pick(&STEPS),
                        world.random.pick(&[KILL, FULL_DISK]),
                    );
                    let nth = 1 + world.random.below(if step == "pwrite64" { 30 } else { 4 });
                    world.write(write, private, Fault::Injected(step, fault, nth));
                }
                9..11 => drop(world.write(write, private, Fault::ReadOnlyData)),
                11 => world.write_at_once(private),
                12 => world.write_and_undo(private),
                13 => world.edit_by_hand(),
                14 => world.edit_keeping_size_and_time(),
                15..18 => world.switch(),
                18..20 => world.merge(),
                20 => drop(world.write(write, private, Fault::Ruined("journal.db"))),
                21 => drop(world.write(write, private, Fault::Ruined("index.db"))),
                22 => world.set_clock_back(),
                _ => world.assert_the_index_adds_nothing(&when),
            }
            world.assert_whole(&when);
        }
        world.assert_every_branch_is_whole(&format!("seed {seed}"));
    }
}
