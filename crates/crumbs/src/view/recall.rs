//! What recall found.

use std::collections::HashSet;

use crumbtrail_app::Captured;
use crumbtrail_model::Kind;
use crumbtrail_model::{frame, text};
use crumbtrail_recall::{Fact, Field, Memory, Recalled, Reindexed};
use jiff::Timestamp;
use serde::Serialize;

use super::{FAINT, NAME, NOTICE, PLAIN, Page, Resumed, STRONG, View, on};

/// Of one memory. `show` has the rest.
const MAX_FACTS: usize = 12;
const MAX_PARTIAL: usize = 3;

#[derive(Serialize)]
pub struct Hits {
    #[serde(flatten)]
    pub recalled: Recalled,
    #[serde(skip)]
    pub why: bool,
    #[serde(skip)]
    pub now: Timestamp,
}

impl Hits {
    pub const NOTHING: &str = "Nothing relevant is remembered.";
}

impl View for Hits {
    fn write(&self, page: &mut Page) {
        let Recalled { hits, notices } = &self.recalled;
        let (mut is_first_goal, mut shown) = (true, HashSet::new());
        for hit in hits.iter().filter(|hit| !hit.weak) {
            // The best goal says all that it takes to go on; the others, only what comes next.
            let in_full = hit.kind == Some(Kind::Goal) && std::mem::take(&mut is_first_goal);
            let mut gist = gist(hit, in_full);
            let quote = hit.passage.as_ref().filter(|_| hit.facts.is_empty());
            let had_more = !gist.is_empty() || quote.is_some();
            // A dead end is also one of its goal's facts, and a fork repeats its parent's words.
            gist.retain(|fact| shown.insert(&fact.text) || self.why);
            let is_repeat = gist.is_empty() && quote.is_none_or(|it| !shown.insert(&it.text));
            if had_more && is_repeat && !self.why && matches!(hit.kind, None | Some(Kind::DeadEnd))
            {
                continue;
            }
            headline(page, hit, self.now);
            if self.why {
                explain(page, hit)
            } else {
                facts(page, hit, gist)
            }
            passage(page, hit);
        }
        if hits.iter().all(|hit| hit.weak) {
            // By words alone, a record that has only one word of a loose description may be the one.
            let is_possible = |hit: &&Memory| hit.distance.is_none() && hit.kind.is_some();
            let possible: Vec<_> = hits.iter().filter(is_possible).take(MAX_PARTIAL).collect();
            if possible.is_empty() {
                page.message(Self::NOTHING);
            } else {
                page.line(&[(
                    NOTICE,
                    "Nothing matches well. These have some of the words:",
                )]);
            }
            possible
                .iter()
                .for_each(|hit| headline(page, hit, self.now));
        }
        notices.iter().for_each(|notice| page.message(notice));
    }
}

/// A brief, with how it was found and introduced.
#[derive(Serialize)]
pub struct Returned {
    #[serde(flatten)]
    pub resumed: Resumed,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub welcome: Option<String>,
    /// Only for a context. If there are none, nothing was relevant.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memories: Option<Vec<Memory>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    #[serde(skip)]
    pub from_team: bool,
    #[serde(skip)]
    pub why: bool,
    #[serde(skip)]
    pub now: Timestamp,
}

impl Returned {
    pub const NOTHING: &str = "No goal or session here is about that.";
}

impl View for Returned {
    fn write(&self, page: &mut Page) {
        if let Some(welcome) = &self.welcome {
            page.line(&[(PLAIN, welcome), (PLAIN, "\n")]);
        }
        match self.memories.as_deref() {
            _ if self.from_team && self.resumed.is_empty() => {
                page.message("The team has no such work.")
            }
            Some([]) => page.message(Self::NOTHING),
            _ => self.resumed.write(page),
        }
        if self.why {
            for (nth, memory) in self.memories.iter().flatten().enumerate() {
                match nth {
                    0 => page.heading("The brief is about"),
                    1 => page.heading("Also relevant, and not used"),
                    _ => {}
                }
                headline(page, memory, self.now);
                explain(page, memory);
            }
        }
        self.notices.iter().for_each(|notice| page.message(notice));
    }
}

fn headline(page: &mut Page, memory: &Memory, now: Timestamp) {
    let kind = memory.kind.map_or("session", Kind::noun);
    let title = text::clip(&frame::quote(&memory.title), 120).replace('"', "'");
    // A session that was handed its work has no request to go by.
    let title = if title.is_empty() {
        "without a request".to_owned()
    } else {
        format!("\"{title}\"")
    };
    let detail = |text: &str| format!(", {}", frame::quote(text));
    let project = memory.project.as_ref();
    let project = project.map(|folder| detail(&format!("in {}", folder.display())));
    let source = match (&memory.pushed_by, memory.foreign) {
        (Some(name), _) => detail(&format!("pushed by {name}")),
        (None, true) => detail("the repository's text"),
        (None, false) => String::new(),
    };
    page.line(&[
        (FAINT, &format!("{kind} ")),
        (STRONG, &title),
        (
            NAME,
            &format!(" ({})", frame::quote(&memory.reference.to_string())),
        ),
        (
            NOTICE,
            &memory.label.as_deref().map(detail).unwrap_or_default(),
        ),
        (NOTICE, &source),
        (PLAIN, &project.unwrap_or_default()),
        (FAINT, &detail(&text::ago(memory.at, now))),
    ]);
}

/// Who said what, when and where, and how to read around it.
fn passage(page: &mut Page, memory: &Memory) {
    let Some(passage) = &memory.passage else {
        return;
    };
    if memory.facts.is_empty() {
        let who = if passage.kind.is_from_user() {
            "You"
        } else {
            &passage.agent
        };
        let (when, place) = (
            passage.at.strftime("%F %R UTC"),
            on(passage.branch.as_ref()),
        );
        page.line(&[
            (
                FAINT,
                &format!("  {}:", frame::quote(&format!("{who}, {when}{place}"))),
            ),
            (PLAIN, &format!(" {}", frame::quote(&passage.text))),
        ]);
    }
    let folder = memory
        .project
        .as_ref()
        .map(|it| format!("-C {} ", it.display()));
    let command = format!(
        "crumbs {}show {} --turns --at {:.0}",
        folder.unwrap_or_default(),
        memory.reference,
        passage.at
    );
    page.line(&[(FAINT, &format!("  Around it: {}", frame::quote(&command)))]);
}

/// The facts that tell most about a memory beside its title.
fn gist(memory: &Memory, in_full: bool) -> Vec<&Fact> {
    let adds_to_title = |fact: &&Fact| fact.text != memory.title;
    let all = memory.facts.iter().filter(adds_to_title);
    let has_match = |fact: &&Fact| {
        let text = fact.text.to_lowercase();
        let title = memory.title.to_lowercase();
        let mut words = memory.matched.iter().map(|word| word.to_lowercase());
        words.any(|word| text.contains(&word) && !title.contains(&word))
    };
    if memory.kind != Some(Kind::Goal) {
        return all.take(4).collect();
    }
    // Whatever else is shown, the reader should see what their words were found in.
    let found_in = all.clone().find(has_match);
    let is_shown = |fact: &&Fact| {
        found_in == Some(fact)
            || fact.field == Field::Next
            || (in_full && fact.field.is_essential())
    };
    all.filter(is_shown).collect()
}

fn explain(page: &mut Page, memory: &Memory) {
    let distance = match memory.distance {
        Some(distance) => format!("distance {distance:.2}"),
        None => "no vector".to_owned(),
    };
    let matched = match memory.matched.as_slice() {
        [] => "no shared words".to_owned(),
        words => format!("matched {}", frame::quote(&words.join(", "))),
    };
    let score = memory.score;
    page.line(&[(FAINT, &format!("  score {score:.1}, {distance}, {matched}"))]);
    facts(page, memory, memory.facts.iter().collect());
}

fn facts(page: &mut Page, memory: &Memory, facts: Vec<&Fact>) {
    // A long list of one field gives way first, so that each field is heard.
    let fields = facts.chunk_by(|a, b| a.field == b.field);
    let each = if facts.len() > MAX_FACTS {
        MAX_FACTS / 3
    } else {
        MAX_FACTS
    };
    for field in fields {
        for fact in field.iter().take(each) {
            let line = match memory.pushed_by {
                Some(_) => fact.attributed_to("the team's text"),
                None => fact.to_string(),
            };
            page.line(&[(PLAIN, &format!("  {}", frame::quote(&line)))]);
        }
        if let more @ 1.. = field.len().saturating_sub(each) {
            page.line(&[(FAINT, &format!("  and {more} more"))]);
        }
    }
}

impl View for Reindexed {
    fn write(&self, page: &mut Page) {
        let indexed = format!("indexed {}", text::count(self.documents, "text"));
        page.sentence(&match &self.model {
            Some(model) => format!("{indexed}, and embedded {} with {model}", self.embedded),
            None => format!("{indexed} by words alone, since there is no model"),
        });
    }
}

impl View for Captured {
    fn write(&self, page: &mut Page) {
        self.saved.write(page);
        let state = &self.state;
        let rejected = (state.rejected.iter()).map(|it| format!("{} ({})", it.approach, it.reason));
        page.heading("The model also read");
        page.field("Dead end", rejected);
        page.field("Direction", [&state.direction]);
        page.field("Question", [&state.question]);
        page.field("Blocked", &state.blockers);
        page.field("Done", &state.done);
        page.field("Explored", &state.explored);
        page.message("A model can misread. `crumbs undo` takes this back.");
    }
}
