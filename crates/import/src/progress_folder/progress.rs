//! `Progress.md`, with `Tasks.md` and `Open Questions.md`, as a goal and its checkpoint.

use crumbtrail_model::doc::Mark;
use crumbtrail_model::goal::{Gate, GateState};
use crumbtrail_model::observed::Runtime;
use crumbtrail_model::plan::Plan;
use crumbtrail_model::record;
use crumbtrail_model::{Checkpoint, Goal, Kind, Status, text};

use super::template::{is_filler, without_fillers};
use super::{Folder, Front, MAIN, Narrative, Page, REMAINING_WORK, items};
use crate::markdown::{self, Block};
use crate::{CRITERIA, Draft, GOAL_LAYOUT, Result, record_of, time};

/// The sections that the tool writes last.
const LAST_SECTIONS: [&str; 4] = [
    "Blockers",
    "Deployment",
    "Completion Criteria",
    "Resume Instructions",
];

/// The sections that have not been taken yet. Of two with one name the first counts.
struct Sections<'a>(Vec<Block<'a>>);

impl Sections<'_> {
    fn take(&mut self, name: &str) -> String {
        let at = self
            .0
            .iter()
            .position(|block| block.level == 2 && block.is(name));
        at.map_or_else(String::new, |at| without_fillers(&self.0.remove(at).lines))
    }

    fn texts(&mut self, name: &str) -> Vec<String> {
        items(&self.take(name))
            .into_iter()
            .map(|(text, _)| text)
            .collect()
    }
}

impl Folder {
    /// `fallback` names the goal if the file does not.
    pub(super) fn progress(&mut self, main: Page, fallback: &str) -> Result<()> {
        let Page {
            path,
            mut front,
            body,
        } = main;
        let mut sections = Sections(markdown::blocks(&markdown::lines(&body), 2));
        let is_whole =
            (sections.0.iter()).any(|block| LAST_SECTIONS.iter().any(|last| block.is(last)));
        let doubt = (!is_whole).then(|| {
            format!("{MAIN} looks cut off: it has no Blockers section, nor any later one")
        });
        let heading = sections
            .0
            .iter()
            .find(|block| block.level == 1)
            .map(|b| b.heading.to_owned());
        let title = front
            .take("project")
            .or(heading)
            .unwrap_or_else(|| fallback.to_owned());
        if let Some(version) = front.take("progress_schema_version").filter(|v| v != "1") {
            let remark =
                format!("schema version {version} is not known, and was read as version 1");
            self.batch.remarks.push(remark);
        }

        let tasks = self.take("Tasks.md")?;
        let plan = plan(&title, tasks.as_ref(), &sections.take("Remaining Work"));
        let mut goal = Draft::new(
            Kind::Goal,
            self.goal.clone(),
            Plan::open(&self.goal, record_of(&plan)).into_doc(),
            &path,
        );
        goal.files.extend(tasks.map(|page| page.path));
        self.describe(&mut goal, &mut front, &mut sections);

        let questions = self.take("Open Questions.md")?;
        let mut saved = checkpoint(&mut front, &mut sections, questions.as_ref());
        saved.goal = Some(self.goal.clone());
        // A clean stop stamps the time, but a save through the tool only the day.
        let times = ["checkpoint_at", "updated"].map(|key| {
            let parsed = time::parse(front.get(key).filter(|value| !value.is_empty())?);
            let remark = |cause| {
                self.batch
                    .remarks
                    .push(format!("{MAIN}: {cause}; it is kept as `old_{key}`"))
            };
            let at = parsed.map_err(remark).ok()?;
            front.take(key);
            Some(at)
        });
        saved.saved = times.into_iter().flatten().max();
        goal.doc
            .set("created", &saved.saved.map(text::stamp).unwrap_or_default());
        front.rest().for_each(|(key, value)| goal.keep(key, value));
        goal.files.extend(questions.map(|page| page.path));

        goal.in_hand = true;
        goal.doubt.clone_from(&doubt);
        self.batch
            .remark_if_unbriefed(&Goal::read(&self.goal, &goal.doc), &saved);
        let files = goal.files.clone();
        self.batch.push(goal);
        if !saved.statements().is_empty() {
            let mut doc = record::blank();
            saved.write(&mut doc);
            let draft = Draft::new(
                Kind::Checkpoint,
                format!("{}-checkpoint", self.goal),
                doc,
                &path,
            );
            self.batch.push(Draft {
                files,
                doubt,
                ..draft
            });
        }
        for block in &sections.0 {
            self.keep(MAIN, block, &path);
        }
        Ok(())
    }

    /// Sets the goal's own fields.
    fn describe(&mut self, goal: &mut Draft, front: &mut Front, sections: &mut Sections) {
        let status = front.take_if("status", |word| {
            if word.eq_ignore_ascii_case("idea") {
                Some(Status::Planned)
            } else {
                word.parse().ok()
            }
        });
        if let Some(word) = front.get("status") {
            self.batch.remarks.push(format!(
                "the status `{word}` is not known, so the goal is active"
            ));
        }
        let doc = &mut goal.doc;
        doc.set("status", status.unwrap_or(Status::Active).word());
        let milestone = front.take("last_milestone").filter(|text| !is_filler(text));
        doc.set("milestone", &milestone.unwrap_or_default());
        let url = front.take("deployment_url").unwrap_or_default();
        doc.set(
            "deployment",
            &text::one_line(&format!("{url} {}", sections.take("Deployment"))),
        );
        for gate in Gate::ALL {
            let key = format!("gate_{}", gate.word());
            let state = front.take_if(&key, |word| word.parse::<GateState>().ok());
            doc.set(&key, state.map_or("", GateState::word));
        }
        doc.set_entries(
            CRITERIA,
            &sections.texts("Completion Criteria"),
            GOAL_LAYOUT,
        );
    }
}

/// The goal's title and tasks: `Tasks.md` as it is written, then the remaining work that it lacks.
fn plan(title: &str, tasks: Option<&Page>, remaining: &str) -> String {
    let mut plan = format!("# {}\n\n## Tasks\n\n", text::one_line(title));
    let own = without_fillers(&markdown::lines(tasks.map_or("", |page| &page.body)));
    let lines = markdown::lines(&own);
    let title_line = lines
        .iter()
        .position(|line| matches!(line.heading(), Some((1, _))));
    for (nth, line) in lines.iter().enumerate() {
        match line.heading() {
            _ if Some(nth) == title_line => {}
            // Deeper than "Tasks", so that they do not end it.
            Some((level, words)) => {
                plan += &format!("\n{} {words}\n", "#".repeat(level.clamp(2, 5) + 1))
            }
            None if line.item().is_some_and(|(mark, _)| mark.is_some()) && !line.is_indented() => {
                plan += &format!("\n{}\n", line.text);
            }
            None => plan += &format!("{}\n", line.text),
        }
    }
    let listed = Goal::read("", &record_of(&plan)).tasks;
    let mut remaining = items(remaining);
    let bare = |title: &str| text::one_line(title.trim_end_matches('.')).to_lowercase();
    remaining.retain(|(title, _)| !listed.iter().any(|task| bare(&task.title) == bare(title)));
    if !listed.is_empty() || !remaining.is_empty() {
        plan += &format!("\n### {REMAINING_WORK}\n");
    }
    for (title, is_done) in remaining {
        let mark = if is_done { Mark::Done } else { Mark::Pending };
        plan += &format!("\n- {} {}\n", mark.checkbox(), title.replace('\n', "\n  "));
    }
    markdown::join(&markdown::lines(&plan))
}

fn checkpoint(front: &mut Front, sections: &mut Sections, questions: Option<&Page>) -> Checkpoint {
    let mut narrative = Narrative::default();
    for section in Narrative::SECTIONS {
        narrative.set(section, &sections.take(section));
    }
    let mut questions = markdown::lines(questions.map_or("", |page| &page.body));
    questions.retain(|line| !matches!(line.heading(), Some((1, _))));
    let questions: Vec<_> = items(&markdown::join(&questions))
        .into_iter()
        .map(|(text, is_answered)| {
            if is_answered {
                format!("Answered: {text}")
            } else {
                text
            }
        })
        .collect();
    let is_hash = |sha: &str| {
        sha.bytes()
            .all(|b| b.is_ascii_hexdigit())
            .then(|| sha.to_owned())
    };
    let is_branch = |name: &str| (name != "(detached)").then(|| name.to_owned());
    Checkpoint {
        commit: front.take_if("base_commit", is_hash),
        branch: front.take_if("base_branch", is_branch),
        runtime: Runtime {
            provider: front.take("provider_last_used"),
            agent: front.take("agent_last_used"),
            model: front.take("model_last_used"),
            effort: front.take("effort_last_used"),
        },
        next: sections.take("Next Action"),
        blockers: sections.texts("Blockers"),
        direction: narrative.direction(),
        question: questions.join("\n"),
        done: sections.texts("Done"),
        ..Checkpoint::default()
    }
}
