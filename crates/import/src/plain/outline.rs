//! Splits free Markdown into sections, and tells from each heading what the section is about.

use jiff::civil::Date;

use super::checklist::checkbox;
use crate::markdown::{self, Line};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Criteria,
    Next,
    Remaining,
    Blockers,
    Questions,
    DeadEnds,
    Decisions,
    Done,
    Outcome,
    State,
}

/// How headings begin, in lower case and without punctuation. The first match counts.
const HEADINGS: [(Topic, &str); 10] = [
    (
        Topic::Criteria,
        "done when|definition of done|success criteria|acceptance criteria|completion criteria",
    ),
    (
        Topic::Next,
        "next|up next|do next|to do next|start here|resume|how to resume|how to continue|下一步",
    ),
    (
        Topic::Remaining,
        "remaining|todo|todos|to do|left|pending|still open|not yet done|not done|open items|待办|后续",
    ),
    (Topic::Blockers, "blocker|blockers|blocked|阻塞"),
    (Topic::Questions, "open question|open questions"),
    (
        Topic::DeadEnds,
        "didnt work|did not work|failed approaches|failed attempts|dead ends|ruled out|tried and failed",
    ),
    (Topic::Decisions, "decision|decisions|决策|关键决策"),
    (
        Topic::Done,
        "done|completed|finished|accomplished|shipped|works|recent changes|已完成",
    ),
    (Topic::Outcome, "goal|goals|objective|objectives|目标"),
    (
        Topic::State,
        "status|state|focus|progress|in progress|summary|tldr|where|当前|现状",
    ),
];

/// Words that may come before those, as in "What was done" and "Immediate next steps".
const LEAD_INS: &str = "what|whats|is|was|we|has|been|just|the|work|immediate|exact|recommended|\
    suggested|key|active|recent|recently|current|known|design|technical|architecture|project|session";

/// A label, such as `**Next:**`, is below every heading.
const LABEL: usize = 7;

pub struct Section<'a> {
    /// 0 for what comes before any heading.
    pub level: usize,
    pub heading: &'a str,
    /// Its own, or else that of the section which it is in.
    pub topic: Option<Topic>,
    pub is_subsection: bool,
    /// In its heading or one above it, as in a log of sessions.
    pub date: Option<Date>,
    pub lines: Vec<Line<'a>>,
}

impl Section<'_> {
    pub fn is_label(&self) -> bool {
        self.level == LABEL
    }
}

/// The text without its comments, and with `#` for headings that are underlined.
pub fn simplified(text: &str) -> String {
    // A file that was pasted from a chat may still be in its fence.
    let fenced = text.trim().strip_prefix("```markdown\n");
    let text = fenced.map_or(text, |inside| inside.trim_end_matches('`'));
    let (mut kept, mut in_comment) = (Vec::<String>::new(), false);
    let last_closer = text
        .lines()
        .enumerate()
        .filter(|(_, line)| line.contains("-->"));
    let last_closer = last_closer.last().map(|(nth, _)| nth);
    for (nth, line) in markdown::lines(text).into_iter().enumerate() {
        let content = line.text.trim();
        in_comment |= !line.is_code && content.starts_with("<!--") && Some(nth) <= last_closer;
        if in_comment {
            if let Some((_, rest)) = content.split_once("-->") {
                in_comment = false;
                kept.extend((!rest.is_empty()).then(|| rest.trim().to_owned()));
            }
            continue;
        }
        let is_rule =
            |sign| !line.is_code && content.len() >= 3 && content.chars().all(|c| c == sign);
        if !is_rule('=') && !is_rule('-') {
            kept.push(line.text.to_owned());
            continue;
        }
        let is_alone = kept.len() < 2 || kept[kept.len() - 2].trim().is_empty();
        if let Some(above) = kept.last_mut()
            && is_alone
            && above.starts_with(char::is_alphabetic)
        {
            above.insert_str(0, if is_rule('=') { "# " } else { "## " });
        }
        kept.push(String::new());
    }
    kept.join("\n")
}

/// The sections of a [`simplified`] text. The first is what comes before any heading.
pub fn sections(text: &str) -> Vec<Section<'_>> {
    let mut sections: Vec<Section> = Vec::new();
    // The sections that the next one may be inside, by their index.
    let mut open: Vec<usize> = Vec::new();
    let blocks = markdown::blocks(&markdown::lines(text), 6).into_iter();
    for (nth, block) in blocks.enumerate() {
        open.retain(|&above| sections[above].level < block.level);
        let is_title = nth == 1 && block.level == 1;
        let mut section = Section::new(
            block.level,
            block.heading,
            open.last().map(|&it| &sections[it]),
        );
        if is_title {
            (section.topic, section.date) = (None, None);
        }
        // A phase of a plan has a goal and a status of its own, which are not the work's.
        let is_phase = block.lines.iter().any(|line| checkbox(line).is_some());
        if is_phase && section.is_subsection && section.topic == Some(Topic::State) {
            (section.topic, section.is_subsection) = (None, false);
        }
        let has_labels = !is_phase && matches!(section.topic, None | Some(Topic::State));
        let holder = sections.len();
        open.extend((block.level > 0 && !is_title).then_some(holder));
        sections.push(section);
        for line in block.lines {
            let is_in_label = sections.len() - 1 > holder;
            let above = open.last().map(|&it| &sections[it]);
            let labelled = label(&line)
                .filter(|_| has_labels)
                .and_then(|(words, rest)| {
                    let mut section = Section::new(LABEL, words, above);
                    section
                        .lines
                        .extend((!rest.is_empty()).then_some(Line { text: rest, ..line }));
                    let is_known = section.topic.is_some() && !section.is_subsection;
                    (is_known || is_in_label).then_some(section)
                });
            match (labelled, sections.last_mut()) {
                (Some(section), _) => sections.push(section),
                (None, Some(last)) => last.lines.push(line),
                (None, None) => {}
            }
        }
    }
    sections
}

impl<'a> Section<'a> {
    fn new(level: usize, heading: &'a str, above: Option<&Section>) -> Self {
        let inherited = above.and_then(|above| above.topic);
        // "Goal" or "Status:" inside another section speaks of that section only.
        let is_of_work = |topic: &Topic| match (topic, above) {
            (Topic::Outcome | Topic::Criteria, Some(_)) => false,
            (Topic::State, Some(above)) => level < LABEL || above.date.is_some(),
            _ => true,
        };
        let own = topic_of(heading).filter(is_of_work);
        Self {
            level,
            heading,
            topic: own.or(inherited),
            is_subsection: inherited.is_some() && own.is_none_or(|_| own == inherited),
            date: date_in(heading).or(above.and_then(|above| above.date)),
            lines: Vec::new(),
        }
    }
}

/// `**Next:** text`, `**Next**` or `Next: text`, as the label and the text.
pub fn label<'a>(line: &Line<'a>) -> Option<(&'a str, &'a str)> {
    if line.is_code || line.is_indented() {
        return None;
    }
    let (words, rest) = match line.text.trim().strip_prefix("**") {
        Some(bold) => bold.split_once("**").filter(|(words, rest)| {
            rest.is_empty() || words.ends_with([':', '：']) || rest.starts_with([':', '：'])
        })?,
        None if line.text.starts_with(char::is_alphabetic) => line.text.split_once([':', '：'])?,
        None => return None,
    };
    let rest = rest.trim_start_matches([':', '：']).trim();
    (words.split(' ').count() <= 4).then_some((words.trim_end_matches([':', '：']), rest))
}

fn topic_of(heading: &str) -> Option<Topic> {
    let heading = heading.to_lowercase().replace(['\'', '’', ';'], "");
    // A dot stays, so that "Next.js" is not "next".
    let words = heading.split(|c: char| !c.is_alphanumeric() && c != '.');
    let words = words.map(|word| word.trim_matches('.'));
    let words = words.filter(|word| word.contains(char::is_alphabetic));
    let words: Vec<_> = words.take(8).collect();
    let is_lead_in = |word: &&&str| LEAD_INS.split('|').any(|known| known == **word);
    let lead_ins = words.iter().take_while(is_lead_in).count();
    let topic_at = |start: usize| {
        let rest = words[start..].join(" ");
        // Chinese has no spaces between words.
        let starts = |known: &str| {
            (rest.strip_prefix(known)).is_some_and(|after| {
                after.is_empty() || after.starts_with(' ') || !known.is_ascii()
            })
        };
        let found = HEADINGS.iter().find(|(_, all)| all.split('|').any(starts));
        found.map(|&(topic, _)| topic)
    };
    let is_current = words.first() == Some(&"current");
    ((0..=lead_ins).find_map(topic_at)).or(is_current.then_some(Topic::State))
}

fn date_in(heading: &str) -> Option<Date> {
    let mut numbers = heading.split(|c: char| !c.is_ascii_digit() && c != '-');
    numbers.find_map(|number| number.get(..10)?.parse().ok())
}

#[test]
fn a_heading_is_known_by_how_it_begins() {
    for (heading, topic) in [
        ("🚀 3. Immediate Next Steps (in order)", Some(Topic::Next)),
        ("What's left to build", Some(Topic::Remaining)),
        ("What didn’t work", Some(Topic::DeadEnds)),
        ("What was done", Some(Topic::Done)),
        ("Done when", Some(Topic::Criteria)),
        ("Not done", Some(Topic::Remaining)),
        ("Current blockers", Some(Topic::Blockers)),
        ("Current Development Focus", Some(Topic::State)),
        ("TL;DR", Some(Topic::State)),
        ("下一步计划", Some(Topic::Next)),
        ("Next.js setup", None),
        ("Phase 2: completed orders", None),
    ] {
        assert_eq!(topic_of(heading), topic, "{heading}");
    }
}
