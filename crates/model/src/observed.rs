//! Facts about a session that hosts report and trails keep.

use serde::{Deserialize, Serialize};

/// What a session ran on. Hosts reveal the parts at different moments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Runtime {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
}

impl Runtime {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Takes every part that `newer` knows.
    pub fn update(&mut self, newer: Self) {
        self.provider = newer.provider.or(self.provider.take());
        self.agent = newer.agent.or(self.agent.take());
        self.model = newer.model.or(self.model.take());
        self.effort = newer.effort.or(self.effort.take());
    }
}

impl std::fmt::Display for Runtime {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let effort = self.effort.as_ref().map(|level| format!("effort {level}"));
        let parts = [&self.provider, &self.agent, &self.model, &effort];
        let known: Vec<_> = parts.into_iter().flatten().map(String::as_str).collect();
        f.write_str(&known.join(", "))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TodoState {
    Pending,
    InProgress,
    Done,
    Dropped,
}

impl From<TodoState> for crate::doc::Mark {
    fn from(state: TodoState) -> Self {
        match state {
            TodoState::Pending => Self::Pending,
            TodoState::InProgress => Self::InProgress,
            TodoState::Done => Self::Done,
            TodoState::Dropped => Self::Dropped,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Todo {
    pub text: String,
    pub state: TodoState,
}

/// A change to the host's own todo list. Applying one twice does no harm.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum TodoChange {
    /// The whole list.
    Replace { todos: Vec<Todo> },
    /// Creates or changes one entry; parts left out stay as they are.
    Set {
        id: String,
        text: Option<String>,
        state: Option<TodoState>,
    },
}

/// Why the model stopped answering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    UsageLimit,
    ApiError,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    /// Perhaps abbreviated.
    pub sha: String,
    pub subject: String,
}
