//! Shortens a message to its outline. A plan that is cut to its first lines loses its later steps,
//! so this keeps both ends and the start of every section and point, and drops code and elaboration
//! first.

use crate::text;

const GAP: &str = "…";
/// A longer sentence is taken in pieces.
const PIECE_BYTES: usize = 180;
/// A longer line is no heading.
const HEADING_BYTES: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// A heading together with the first sentence under it.
    Section,
    /// The first sentence of a paragraph or list item.
    Point,
    Subpoint,
    Elaboration,
    Code,
}

impl Role {
    /// How readily a piece is dropped.
    fn cost(self) -> f64 {
        match self {
            Self::Section => 0.0,
            Self::Point => 0.3,
            Self::Subpoint => 1.0,
            Self::Elaboration => 1.2,
            Self::Code => 3.0,
        }
    }
}

/// Which end of a message matters more.
#[derive(Clone, Copy)]
pub(super) enum Favour {
    Both,
    Start,
    End,
}

/// A message as sentences, without the Markdown that only decorates it.
pub(super) struct Outline(Vec<(Role, String)>);

impl Outline {
    pub(super) fn of(message: &str) -> Self {
        let (mut pieces, mut heading, mut in_code) = (Vec::new(), String::new(), false);
        for line in message.lines() {
            let trimmed = line.trim();
            if trimmed.starts_with("```") {
                in_code = !in_code;
                continue;
            }
            let is_rule = trimmed.len() > 2 && trimmed.chars().all(|c| " -|:=*_─".contains(c));
            if is_rule || trimmed.is_empty() {
                continue;
            }
            let text = if in_code {
                text::one_line(line)
            } else {
                plain(line)
            };
            if !in_code && is_heading(line) && heading.len() < HEADING_BYTES {
                heading = format!("{heading}{text} ");
                continue;
            }
            for (nth, sentence) in sentences(&text).enumerate() {
                let role = match nth {
                    _ if in_code => Role::Code,
                    1.. => Role::Elaboration,
                    _ if !heading.is_empty() => Role::Section,
                    _ if line.starts_with([' ', '\t']) => Role::Subpoint,
                    _ => Role::Point,
                };
                pieces.push((role, std::mem::take(&mut heading) + sentence));
            }
        }
        pieces.extend((!heading.is_empty()).then(|| (Role::Point, heading.trim_end().to_owned())));
        Self(pieces)
    }

    pub(super) fn len(&self) -> usize {
        let with_spaces: usize = self.0.iter().map(|(_, piece)| piece.len() + 1).sum();
        with_spaces.saturating_sub(1)
    }

    /// One line of at most `max` bytes, with `…` wherever something is left out.
    pub(super) fn within(&self, max: usize, favour: Favour) -> String {
        let mut pieces: Vec<_> = self.0.iter().map(|(_, piece)| piece.clone()).collect();
        if self.len() <= max {
            return pieces.join(" ");
        }
        // Its start must have room, however long its first heading and sentence are.
        if let Some(first) = pieces.first_mut() {
            *first = text::clip(first, max * 2 / 3);
        }
        let mut kept = vec![false; pieces.len()];
        let (mut size, mut is_full) = (GAP.len(), false);
        for index in self.ranked(favour) {
            // A piece stands in a gap, and may split it in two or close it.
            let neighbours = [index.checked_sub(1), Some(index + 1)]
                .into_iter()
                .flatten();
            let gaps = neighbours
                .filter(|&at| kept.get(at) == Some(&false))
                .count();
            let gap = GAP.len() + 1;
            let grown = size + pieces[index].len() + 1 + gaps * gap - gap;
            is_full |= grown > max;
            // A short line of code must not slip in where a sentence did not fit.
            if grown <= max && !(is_full && self.0[index].0 == Role::Code) {
                (kept[index], size) = (true, grown);
            }
        }
        let words = pieces
            .iter()
            .zip(kept)
            .map(|(piece, is_kept)| if is_kept { piece } else { GAP });
        let mut words: Vec<_> = words.collect();
        words.dedup_by(|next, before| *next == GAP && before.ends_with(GAP));
        words.join(" ")
    }

    /// The pieces' places, the most telling first: the favoured ends, then by role, by how many
    /// pieces of that role come before it in its section, and by how near it is to a favoured end.
    fn ranked(&self, favour: Favour) -> Vec<usize> {
        let last = self.0.len().saturating_sub(1);
        let mut seen = [0; 5];
        let cost = |(index, &(role, _)): (usize, &(Role, String))| {
            if role == Role::Section {
                seen = [0; 5];
            }
            let before = seen[role as usize];
            seen[role as usize] += 1;
            let (distance, in_line) = match favour {
                Favour::Start => (index, before),
                Favour::End => (last - index, before),
                Favour::Both => (index.min(last - index), before.min(last - index)),
            };
            let place = 0.12 * in_line as f64 + distance as f64 / (last + 1) as f64;
            (
                if distance == 0 {
                    -1.0
                } else {
                    role.cost() + place
                },
                index,
            )
        };
        let mut costs: Vec<_> = self.0.iter().enumerate().map(cost).collect();
        costs.sort_by(|a, b| a.0.total_cmp(&b.0));
        costs.into_iter().map(|(_, index)| index).collect()
    }
}

/// `## Steps`, `**Steps**` or `Steps:`.
fn is_heading(line: &str) -> bool {
    let line = line.trim_end();
    let is_bold = line.starts_with("**") && line.ends_with("**");
    let is_marked = line.starts_with('#') || is_bold || line.trim_end_matches('*').ends_with(':');
    is_marked && line.len() <= HEADING_BYTES && !line.starts_with([' ', '\t'])
}

/// A line without bold marks, and with only the text of each link to a file.
fn plain(line: &str) -> String {
    let line = text::one_line(line);
    let mut plain = String::new();
    let mut rest = line.as_str();
    while let Some((before, link)) = rest.split_once("](/")
        && let Some((before, name)) = before.rsplit_once('[')
        && let Some((_, after)) = link.split_once(')')
    {
        plain.extend([before, name]);
        rest = after;
    }
    plain.push_str(rest);
    // `src/**/*.ts`, `2**8` and `**kwargs` are no bold marks.
    let is_bold = plain.matches("**").count().is_multiple_of(2) && !plain.contains("**/");
    if is_bold {
        plain.replace("**", "")
    } else {
        plain
    }
}

fn sentences(mut line: &str) -> impl Iterator<Item = &str> {
    /// Shorter than this, a full stop is more likely that of `1.` or `e.g.`.
    const SHORTEST: usize = 24;
    std::iter::from_fn(move || {
        let limit = (0..=PIECE_BYTES.min(line.len())).rfind(|&at| line.is_char_boundary(at))?;
        let window = &line[..limit];
        let stops = window.match_indices(['.', '?', '!', '。']);
        let mut ends = stops.map(|(at, stop)| at + stop.len());
        let end = ends.find(|&at| {
            at >= SHORTEST && (line[at..].starts_with(' ') || line[..at].ends_with('。'))
        });
        let word = || {
            if limit < line.len() {
                window.rfind(' ')
            } else {
                None
            }
        };
        let (piece, rest) = line.split_at(end.or_else(word).unwrap_or(limit));
        line = rest.trim_start();
        (!piece.is_empty()).then_some(piece)
    })
}

#[cfg(test)]
mod tests {
    use insta::assert_snapshot;
    use proptest::prelude::*;

    use super::*;

    fn filler(topic: &str) -> String {
        format!("There is much more to say about {topic}, and all of it follows here. ").repeat(4)
    }

    #[test]
    fn every_option_and_the_question_outlast_the_reasons() {
        let options = [
            "Stream the rows to the client",
            "Cache the totals for each day",
            "Index the column created_at",
        ];
        let options =
            (options.iter().zip(1..)).map(|(it, n)| format!("{n}. **{it}.** {}\n", filler("it")));
        let message = format!(
            "The export is slow.\n\n{}\nWhich one?",
            options.collect::<String>()
        );
        assert_snapshot!(Outline::of(&message).within(200, Favour::Both), @"The export is slow. 1. Stream the rows to the client. … 2. Cache the totals for each day. … 3. Index the column created_at. … Which one?");
    }

    #[test]
    fn a_plan_keeps_the_start_of_every_section_and_loses_its_code() {
        let section = |name| {
            format!(
                "## {name}\n\nFirst see to the {name} in full. {}\n```\ncode()\n```\n",
                filler(name)
            )
        };
        let plan = ["schema", "routes", "tests"].map(section).concat();
        assert_snapshot!(Outline::of(&plan).within(170, Favour::Start), @"## schema First see to the schema in full. … ## routes First see to the routes in full. … ## tests First see to the tests in full. …");
    }

    #[test]
    fn a_message_that_fits_loses_only_its_decoration() {
        let message =
            "**Done** in [cart.py](/srv/shop/cart.py).\n\n---\n- ignores `src/**/*.ts` and `b/**`";
        assert_snapshot!(Outline::of(message).within(200, Favour::Both), @"Done in cart.py. - ignores `src/**/*.ts` and `b/**`");
    }

    proptest! {
        #[test]
        fn any_outline_fits(message in "([a-c结 .:#`*\\[\\]]{0,300}\n){0,12}", max in 4..600usize) {
            prop_assert!(Outline::of(&message).within(max, Favour::Both).len() <= max);
        }
    }
}
