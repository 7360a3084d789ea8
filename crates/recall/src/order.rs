//! Records and sessions are ranked apart, so that no amount of talk changes which record comes
//! first. This puts the two lists together.

use crumbtrail_embed::CONVINCING_COVERAGE;

use crate::memory::Memory;

/// How many records may come before a session that has more of the query.
const LEADING_RECORDS: usize = 3;

/// The best records, the sessions, the other records, and then the weak hits of each. A record that
/// is only close in meaning does not lead a passage that has every word.
pub fn records_first(records: Vec<Memory>, sessions: Vec<Memory>) -> Vec<Memory> {
    let best_talk = sessions
        .iter()
        .map(|it| it.coverage)
        .fold(CONVINCING_COVERAGE, f32::max);
    let is_quoted = best_talk > 0.99;
    let mut leading = 0;
    let mut place = |hit: &Memory| match hit.kind {
        _ if hit.weak => 3,
        None => 1,
        Some(_) if hit.coverage >= best_talk => 0,
        Some(_)
            if leading < LEADING_RECORDS && (hit.coverage >= CONVINCING_COVERAGE || !is_quoted) =>
        {
            leading += 1;
            0
        }
        Some(_) => 2,
    };
    let mut all: Vec<_> = records
        .into_iter()
        .chain(sessions)
        .map(|hit| (place(&hit), hit))
        .collect();
    all.sort_by_key(|&(place, _)| place);
    let mut above = f32::INFINITY;
    let in_order = |(_, hit): (u8, Memory)| {
        above = hit.score.min(above);
        Memory {
            score: above,
            ..hit
        }
    };
    all.into_iter().map(in_order).collect()
}
