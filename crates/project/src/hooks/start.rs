//! The hooks that brief: a session's start, and a subagent's.

use crumbtrail_hosts::{Reply, Source};
use crumbtrail_model::activity::State;
use crumbtrail_model::brief::{Brief, SKIPPED};
use crumbtrail_model::text;
use crumbtrail_model::trail::{Event, Process};
use jiff::Timestamp;

use super::{Call, context};
use crate::resume::Survey;
use crate::store::Store;
use crate::{Result, calls};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Whose {
    /// The latest work here, and a line for all other.
    Latest,
    /// Only what the session itself was doing.
    Own,
    /// Its own if it has any: it was already running when the hooks were installed.
    OwnOrLatest,
}

impl Call<'_> {
    pub(super) fn session_start(&self, source: Source, process: Option<Process>) -> Result<Reply> {
        let project = self.project;
        let entries = project.own_trail().entries();
        if source == Source::Compact && State::of(&entries).rebriefed {
            return Ok(Reply::Nothing);
        }
        project.ask_for_status();
        let mut events = entries.iter().flat_map(|entry| &entry.events);
        let whose = match source {
            Source::Startup | Source::Clear => Whose::Latest,
            _ if events.any(|event| matches!(event, Event::Briefed { .. })) => Whose::Own,
            _ => Whose::OwnOrLatest,
        };
        let recorded = self.record(true, |_| {
            let compacting = (source == Source::Compact).then_some(Event::Compacting);
            let resumed = source == Source::Resume;
            compacting
                .into_iter()
                .chain([Event::Started { resumed, process }])
                .collect()
        });
        let occasion = self.despite(recorded).map_or(project.now(), |r| r.at);
        let brief = self.brief(whose, occasion)?;
        project.remove_expired_sessions();
        project.fill_in_conversations();
        calls::prune(&project.env);
        Ok(context(brief))
    }

    /// The framed brief for the `occasion` at that time, unless a twin of this hook has given it.
    pub(super) fn brief(&self, whose: Whose, occasion: Timestamp) -> Result<Option<String>> {
        let project = self.project;
        let store = Store::read(project)?;
        let notes = store.begin_survey();
        store.sweep_all();
        let survey = Survey::new(&store);
        let own = survey.own_work();
        let has_own = own.goal.is_some() || own.work().changed_at.is_some();
        let is_latest = whose == Whose::Latest || (whose == Whose::OwnOrLatest && !has_own);
        let choice = match (is_latest, store.own_goal()) {
            (true, Some(goal)) => survey.about(goal),
            (true, None) => survey.latest(),
            (false, _) => own,
        };
        let (are_notes_filed, gathered) = notes.refile(|| -> Result<_> {
            let mut brief = survey.brief(&choice)?;
            if is_latest {
                brief.others = survey.others(&choice);
                brief.last_session = survey.last_session(&choice);
            }
            Ok((brief.framed(project.brief_budget()), brief))
        });
        let (mut text, mut brief) = gathered?;
        if !are_notes_filed {
            let skipped = "finding the code that some notes are on. `crumbs note status` does that";
            brief.warnings.insert(0, format!("{SKIPPED}: {skipped}"));
            text = brief.framed(project.brief_budget());
        }
        let offered = choice
            .trails
            .iter()
            .map(|(seen, _)| seen)
            .filter(|seen| is_latest && seen.id != project.session.id);
        let mut events = vec![Event::Briefed {
            goal: choice
                .goal
                // One that was chosen among some of the goals must not steer later saves.
                .filter(|_| is_latest && store.unswept() == 0)
                .map(|goal| goal.id().to_owned()),
            claimed: brief
                .focus
                .as_ref()
                .is_some_and(|focus| focus.claimed_by.is_some()),
            trails: offered.clone().map(|seen| seen.id.clone()).collect(),
            live: offered
                .filter(|seen| seen.is_live(project.now()))
                .map(|seen| seen.id.clone())
                .collect(),
        }];
        if let Some(status) = project
            .status()
            .filter(|status| is_latest && !status.deleted.is_empty())
        {
            let paths = status.deleted.iter().take(500).cloned().collect();
            events.push(Event::Missing { paths });
        }
        events.extend(crate::recall::shown_in(&brief, text.as_deref()));
        // Twins may differ in what they had time for.
        let lines = text.iter().flat_map(|text| text.lines());
        let lasting: String = lines.filter(|line| !line.contains(SKIPPED)).collect();
        let key = text::digest(format!("{occasion}{lasting}"));
        let is_first = self
            .first_showing(vec![key], events)
            .map_or(true, |keys| !keys.is_empty());
        Ok(text.filter(|_| is_first))
    }

    pub(super) fn subagent_start(&self) -> Result<Reply> {
        let project = self.project;
        let store = Store::read(project)?;
        let survey = Survey::new(&store);
        let focus =
            |goal: &crate::store::Record| store.focus(goal, &survey.checkpoints_here(goal.id()));
        let focus = survey.goal_in_hand().map(focus).transpose()?;
        let brief = Brief {
            // A later checkpoint may be among the records that there was no time to read.
            focus: focus.filter(|_| store.unswept() == 0),
            rules: store.rules(),
            ..Brief::default()
        };
        let Some(text) = brief.for_subagent(project.brief_budget()) else {
            return Ok(Reply::Nothing);
        };
        let is_first = !self
            .first_showing(vec![format!("subagent {}", self.key)], Vec::new())?
            .is_empty();
        Ok(context(is_first.then_some(text)))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;
    use std::time::{Duration, Instant};

    use super::*;
    use crate::{Env, Project};

    fn git(folder: &Path, arguments: &[&str]) {
        let mut git = std::process::Command::new("git");
        let settings = [
            "user.name=a",
            "user.email=a@example.com",
            "commit.gpgSign=no",
        ];
        git.args(settings.into_iter().flat_map(|setting| ["-c", setting]));
        let ran = git
            .args(arguments)
            .current_dir(folder.join("shop"))
            .status();
        assert!(ran.unwrap().success());
    }

    fn open(folder: &Path) -> Project {
        let env = Env {
            data: folder.join("data"),
            models: folder.join("models"),
            home: None,
            program: "crumbs".into(),
            clock: Timestamp::now,
            var: |_| None,
            proxy: || None,
        };
        Project::open(&env, &folder.join("shop")).unwrap()
    }

    /// What a hook says that has `time` for what can be done without.
    fn brief(folder: &Path, event: &str, session: &str, time: Duration) -> String {
        let host = crumbtrail_hosts::find("claude").unwrap();
        let payload = serde_json::json!({"hook_event_name": event, "source": "startup", "session_id": session});
        let hook = host.parse(&payload).unwrap().unwrap();
        let reply = open(folder).hook((host, &hook, 0), Instant::now() + time, || None);
        match reply.unwrap() {
            Reply::Context(brief) => brief,
            _ => String::new(),
        }
    }

    fn warnings(folder: &Path, session: &str, time: Duration) -> String {
        let brief = brief(folder, "SessionStart", session, time);
        assert!(brief.contains("Raise the tax"), "{brief}");
        let lines = brief.lines().filter(|line| line.starts_with("Warning"));
        lines.collect::<Vec<_>>().join("\n")
    }

    fn shop(files: impl IntoIterator<Item = (String, &'static str)>) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        let always = [
            (".crumbs/config.toml".into(), "format = 1\n"),
            (
                ".crumbs/goals/tax.md".into(),
                "---\nstatus: active\n---\n# Raise the tax\n",
            ),
        ];
        for (path, text) in files.into_iter().chain(always) {
            let path = folder.path().join("shop").join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        folder
    }

    #[test]
    fn a_late_start_says_how_many_records_it_skipped_and_the_next_goes_on() {
        let shop = shop((0..1200).map(|n| (format!(".crumbs/ideas/{n}.md"), "Cache it")));
        // Until then no stamp is trusted, and every file counts as changed.
        std::thread::sleep(Duration::from_millis(2100));
        let late = ["a", "b", "c"].map(|session| warnings(shop.path(), session, Duration::ZERO));
        insta::assert_snapshot!(late.join("\n--\n"), @r"
        Warning: Skipped for lack of time: reading 700 new or changed records. `crumbs resume` gives the whole brief
        --
        Warning: Skipped for lack of time: reading 200 new or changed records. `crumbs resume` gives the whole brief
        --
        ");
    }

    #[test]
    fn a_late_subagent_is_not_told_a_state_that_may_be_old() {
        let (shop, enough) = (shop([]), Duration::from_secs(600));
        let folder = shop.path().join("shop/.crumbs/checkpoints");
        for session in ["late", "timely"] {
            warnings(shop.path(), session, enough);
        }
        fs::create_dir(&folder).unwrap();
        for n in 0..600 {
            fs::write(folder.join(format!("{n}.md")), "## Next\nWait\n").unwrap();
        }
        let told = |session, time| brief(shop.path(), "SubagentStart", session, time);
        assert_eq!(told("late", Duration::ZERO), "");
        assert!(told("timely", enough).contains("Raise the tax"));
    }

    #[test]
    fn a_late_start_says_that_it_did_not_ask_git_however_full_the_brief() {
        let long = "Never do this, for a reason that takes many words. "
            .repeat(20)
            .leak();
        let folders = ["rules", "dead-ends", "decisions", "goals"];
        let paths = folders.map(|folder| (0..20).map(move |n| format!(".crumbs/{folder}/{n}.md")));
        let shop = shop(paths.into_iter().flatten().map(|path| (path, &*long)));
        git(shop.path(), &["init", "-q"]);
        let warnings = warnings(shop.path(), "a", Duration::ZERO);
        let skipped = "Warning: Skipped for lack of time: checking drift and uncommitted files.";
        assert!(warnings.starts_with(skipped), "{warnings}");
    }

    #[test]
    fn a_start_that_is_late_only_for_the_commits_says_so_too() {
        let saved = format!("---\ngoal: tax\ncommit: {:040}\n---\n## Next\nGo on\n", 1).leak();
        let shop = shop([(".crumbs/checkpoints/tax.md".into(), &*saved)]);
        git(shop.path(), &["init", "-q"]);
        git(shop.path(), &["commit", "--allow-empty", "-qm", "Later"]);
        let mut project = open(shop.path());
        assert!(project.status().is_some());
        assert_eq!(project.resume(None).unwrap().warnings, [""; 0]);
        project.deadline = Some(Instant::now());
        let warnings = project.resume(None).unwrap().warnings;
        assert!(warnings[0].starts_with(SKIPPED) && warnings[0].contains("drift"));
    }

    #[test]
    fn a_late_start_says_that_it_did_not_follow_the_notes() {
        let note = "---\npath: cart.py:1\n---\nRounds up\n";
        let shop = shop([
            ("cart.py".into(), "TAX = 1\n"),
            (".crumbs/notes/a.md".into(), note),
        ]);
        insta::assert_snapshot!(warnings(shop.path(), "a", Duration::ZERO), @"Warning: Skipped for lack of time: finding the code that some notes are on. `crumbs note status` does that");
        assert_eq!(warnings(shop.path(), "b", Duration::from_secs(60)), "");
    }
}
