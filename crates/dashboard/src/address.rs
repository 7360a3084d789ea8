//! What a page shows, as its address spells it.

use std::fmt;

use crumbtrail_app::current_checkout;
use crumbtrail_core::Project;
use crumbtrail_model::{Kind, Ref};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The query of `/`. Without a project it is the home page.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Address {
    pub project: Option<String>,
    /// Left out for the main worktree.
    pub worktree: Option<String>,
    /// Left out for a goal's page.
    pub page: Option<Page>,
    pub goal: Option<String>,
    pub view: Option<View>,
    pub detours: Option<Detours>,
    /// What to recall.
    pub q: Option<String>,
    /// The session whose conversation is open: at the turn of that time, at that page, or else at its end.
    pub session: Option<String>,
    pub at: Option<Timestamp>,
    pub part: Option<usize>,
    /// The commit, or the line of a file, whose request is looked for.
    pub why: Option<String>,
    /// The words that a list's entries must have, and how many of those it shows.
    pub filter: Option<String>,
    pub limit: Option<usize>,
    /// The ref whose details are open.
    pub item: Option<String>,
    /// The item's, since a rule and a decision may share an id.
    pub kind: Option<Kind>,
    /// Set to see the item, a goal, as one of its checkpoints had it.
    pub version: Option<i64>,
    /// How many stops fit the reader's window. The script adds it to each request.
    #[serde(skip_serializing)]
    pub columns: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Page {
    Resume,
    Sessions,
    Notes,
    Rules,
    Decisions,
    DeadEnds,
    Ideas,
    Recall,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum View {
    #[default]
    Across,
    Down,
    Checklist,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Detours {
    Shown,
    Hidden,
}

impl Address {
    pub fn parse(query: &str) -> Option<Self> {
        serde_urlencoded::from_str(query).ok()
    }

    pub fn of(project: &Project) -> Self {
        Self {
            project: Some(project.id()),
            worktree: current_checkout(project).key,
            ..Self::default()
        }
    }

    /// The same project and worktree, and nothing else.
    pub fn top(&self) -> Self {
        Self {
            project: self.project.clone(),
            worktree: self.worktree.clone(),
            ..Self::default()
        }
    }

    pub fn page(&self, page: Page) -> Self {
        let page = Some(page);
        Self { page, ..self.top() }
    }

    pub fn goal(&self, goal: &Ref) -> Self {
        let goal = Some(goal.id.clone());
        Self { goal, ..self.top() }
    }

    pub fn session(&self, session: &Ref) -> Self {
        Self {
            session: Some(session.id.clone()),
            ..self.page(Page::Sessions)
        }
    }

    /// A session's conversation, at what was said then.
    pub fn passage(&self, session: &Ref, at: Timestamp) -> Self {
        Self {
            at: Some(at),
            ..self.session(session)
        }
    }

    /// Whether each word of the filter is in one of `texts`, in any letter case.
    pub fn matches<'t>(&self, texts: impl IntoIterator<Item = &'t str>) -> bool {
        self.filter.as_ref().is_none_or(|filter| {
            let text = Vec::from_iter(texts).join("\n").to_lowercase();
            (filter.to_lowercase().split_whitespace()).all(|word| text.contains(word))
        })
    }

    /// The same page, with the details of `item` open, or with none.
    pub fn showing(&self, item: Option<&Ref>) -> Self {
        Self {
            item: item.map(Ref::bare),
            kind: None,
            version: None,
            ..self.clone()
        }
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match serde_urlencoded::to_string(self).map_err(|_| fmt::Error)? {
            query if query.is_empty() => f.write_str("/"),
            query => write!(f, "/?{query}"),
        }
    }
}

impl maud::Render for Address {
    fn render_to(&self, buffer: &mut String) {
        self.to_string().render_to(buffer);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_survives_being_spelled() {
        let address = Address {
            project: Some("k3f9".into()),
            page: Some(Page::DeadEnds),
            q: Some("a&b=c 结账#".into()),
            ..Address::default()
        };
        let spelled = address.to_string();
        assert_eq!(Address::parse(&spelled[2..]), Some(address));
        assert_eq!(Address::default().to_string(), "/");
    }
}
