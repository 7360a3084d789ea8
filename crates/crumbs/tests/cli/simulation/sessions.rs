//! Sessions that begin, go on and fork at random, while the user switches, stashes and squashes.
//! Each works on one subject, and no save may land on a goal about another.

use serde_json::json;

use super::Random;
use crate::support::{Agent, TestRepo};

const SUBJECTS: [&str; 8] = [
    "invoice", "search", "login", "coupon", "avatar", "sitemap", "refund", "webhook",
];

struct Story {
    repo: TestRepo,
    random: Random,
    /// Each with its subject.
    sessions: Vec<(Agent, &'static str)>,
    steps: Vec<String>,
}

impl Story {
    fn new_agent(&self) -> Agent {
        self.repo.agent(&format!("s{}", self.sessions.len()))
    }

    fn begin(&mut self) {
        let (agent, subject) = (self.new_agent(), self.random.pick(&SUBJECTS));
        let agent = agent.asked(&format!("Add the {subject} widget"));
        self.work(agent, subject);
    }

    /// A successor works on whatever its brief is about.
    fn go_on(&mut self) {
        let agent = self.new_agent();
        let brief = agent.start();
        let work = brief.split("Other open work").next().unwrap();
        let Some(&subject) = SUBJECTS
            .iter()
            .filter(|it| work.contains(*it))
            .min_by_key(|it| work.find(*it))
        else {
            return agent.end();
        };
        self.steps.push(format!("{} goes on", agent.id));
        agent.prompt(self.random.pick(&["continue", "weiter", "继续"]));
        self.work(agent, subject);
    }

    fn fork(&mut self) {
        let nth = self.random.below(self.sessions.len());
        let (agent, (parent, subject)) = (self.new_agent(), &self.sessions[nth]);
        agent.log(
            json!({"type": "assistant", "sessionId": agent.id, "requestSessionId": parent.id}),
        );
        agent.fire("SessionStart", json!({"source": "fork"}));
        agent.prompt("try it another way");
        self.steps.push(format!("{} forks {}", agent.id, parent.id));
        self.work(agent, subject);
    }

    fn work(&mut self, agent: Agent, subject: &'static str) {
        self.steps.push(format!("{} works on {subject}", agent.id));
        agent.write(&format!("{subject}_{}.py", self.random.below(2)), &agent.id);
        if self.random.below(4) > 0 {
            let saved =
                agent
                    .shell
                    .json(["checkpoint", "--next", &format!("finish the {subject}")]);
            let title = saved["title"].as_str().unwrap();
            assert!(
                title.contains(subject),
                "after {:#?} it saved to:\n{}",
                self.steps,
                agent.shell.brief()
            );
        }
        if self.random.below(2) == 0 {
            agent.hit_limit();
        } else {
            agent.stop("That is it for now.");
            agent.end();
        }
        self.sessions.push((agent, subject));
    }

    /// Git may refuse any of these, as it does for users.
    fn git(&mut self, commands: &[&str]) {
        for command in commands {
            self.steps.push(format!("git {command}"));
            self.repo.try_git(command.split(' '));
        }
    }

    fn squash(&mut self) {
        let branch = self
            .repo
            .git(["branch", "--show-current"])
            .trim()
            .to_owned();
        let (merge, delete) = (
            format!("merge --squash -X theirs {branch}"),
            format!("branch -D {branch}"),
        );
        self.git(&[
            "add -A",
            "commit -m Work",
            "switch main",
            &merge,
            "commit -am Squashed",
            &delete,
        ]);
    }
}

/// `CRUMBS_SEEDS=100` runs more.
#[test]
#[ignore = "runs with the other simulations"]
fn no_save_lands_on_unrelated_work() {
    for seed in 0..super::seeds() * 2 {
        let repo = if seed % 2 == 0 {
            TestRepo::new()
        } else {
            TestRepo::initialised()
        };
        let mut story = Story {
            repo,
            random: Random(seed),
            sessions: Vec::new(),
            steps: vec![format!("seed {seed}")],
        };
        story.begin();
        // Each of these in turn, in a random order, so that no run leaves one out.
        let mut turns: Vec<_> = (0..36).map(|n| n % 12).collect();
        while !turns.is_empty() {
            let branch = format!("b{}", story.random.below(3));
            match turns.swap_remove(story.random.below(turns.len())) {
                0..2 => story.begin(),
                2..5 => story.go_on(),
                5..7 => story.fork(),
                7 => story.git(&[&format!("switch -c {branch}")]),
                8 => story.git(&["add -A", "commit -m Work", &format!("switch {branch}")]),
                9 => story.git(&["stash -u"]),
                10 => story.git(&["stash apply", "checkout --theirs .", "reset"]),
                _ => story.squash(),
            }
        }
    }
}
