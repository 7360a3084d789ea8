//! Work on many items, shared among the cores.

use std::panic::resume_unwind;
use std::thread;

/// Gives each core a share of `items`, but none fewer than `least`. Returns the results in order.
pub fn each<'i, I: Sync, T: Send>(
    items: &'i [I],
    least: usize,
    work: impl Fn(&'i [I]) -> T + Sync,
) -> Vec<T> {
    if items.len() < 2 * least {
        return vec![work(items)];
    }
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut shares = items.chunks(items.len().div_ceil(cores).max(least));
    thread::scope(|scope| {
        let (work, own) = (&work, shares.next().unwrap_or_default());
        let start = |share| {
            (
                share,
                thread::Builder::new().spawn_scoped(scope, move || work(share)),
            )
        };
        let others: Vec<_> = shares.map(start).collect();
        let others = others.into_iter().map(|(share, thread)| match thread {
            Ok(thread) => joined(thread),
            Err(_) => work(share),
        });
        [work(own)].into_iter().chain(others).collect()
    })
}

/// Does `aside` on another thread, if that `pays`, while this one does `here`.
pub fn both<A: Send, H>(
    pays: bool,
    aside: impl Fn() -> A + Sync,
    here: impl FnOnce() -> H,
) -> (A, H) {
    thread::scope(|scope| {
        let thread = pays.then(|| thread::Builder::new().spawn_scoped(scope, &aside));
        let own = here();
        match thread {
            Some(Ok(thread)) => (joined(thread), own),
            _ => (aside(), own),
        }
    })
}

fn joined<T>(thread: thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| resume_unwind(panic))
}

#[test]
fn every_item_is_in_one_share_and_in_order() {
    for count in [0, 1, 5, 6, 7, 100] {
        let items: Vec<_> = (0..count).collect();
        assert_eq!(each(&items, 3, <[_]>::to_vec).concat(), items);
    }
}
