//! The files of an evaluation folder.

use std::fs;
use std::path::Path;

use crumbtrail_embed::Rejection;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Result;

#[derive(Clone, Deserialize)]
pub struct Document {
    pub id: String,
    pub scope: String,
    pub text: String,
}

#[derive(Clone, Deserialize)]
pub struct Question {
    pub scope: String,
    pub query: String,
    /// Empty if the right answer is "nothing".
    pub relevant: Vec<String>,
}

#[derive(Clone)]
pub struct Set {
    pub documents: Vec<Document>,
    pub questions: Vec<Question>,
}

impl Set {
    pub fn read(folder: &Path) -> Result<Self> {
        Ok(Self {
            documents: read_lines(&folder.join("corpus.jsonl"))?,
            questions: read_lines(&folder.join("queries.jsonl"))?,
        })
    }

    /// Every rejected approach of the work states, and the proposals that restate one.
    pub fn read_dead_ends(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct State {
            id: String,
            rejected: Vec<Rejection>,
        }
        #[derive(Deserialize)]
        struct Proposal {
            proposal: String,
            repeats: Option<Repeats>,
        }
        #[derive(Deserialize)]
        struct Repeats {
            state: String,
            index: usize,
        }

        let mut documents = Vec::new();
        for state in read_lines::<State>(&folder.join("states.jsonl"))? {
            documents.extend(
                state
                    .rejected
                    .iter()
                    .enumerate()
                    .map(|(index, dead_end)| Document {
                        id: format!("{}/{index}", state.id),
                        scope: String::new(),
                        text: dead_end.index_text(),
                    }),
            );
        }
        let proposals = read_lines::<Proposal>(&folder.join("proposals.jsonl"))?;
        let questions = proposals.into_iter().filter_map(|proposal| {
            let Repeats { state, index } = proposal.repeats?;
            Some(Question {
                scope: String::new(),
                query: proposal.proposal,
                relevant: vec![format!("{state}/{index}")],
            })
        });
        Ok(Self {
            documents,
            questions: questions.collect(),
        })
    }

    /// This set, with the documents of `others` as distractors, all in one scope.
    pub fn among(&self, others: &[&Self]) -> Self {
        let mut set = self.clone();
        set.documents
            .extend(others.iter().flat_map(|other| other.documents.clone()));
        set.documents
            .iter_mut()
            .for_each(|document| document.scope.clear());
        set.questions
            .iter_mut()
            .for_each(|question| question.scope.clear());
        set
    }

    /// This set, cut into scopes of `size` documents. A question goes to its answer's scope, and
    /// one without an answer goes to all.
    pub fn in_groups_of(&self, size: usize) -> Self {
        let mut set = Self {
            documents: self.documents.clone(),
            questions: Vec::new(),
        };
        for (n, group) in set.documents.chunks_mut(size).enumerate() {
            group
                .iter_mut()
                .for_each(|document| document.scope = n.to_string());
            let belongs = |question: &&Question| {
                question.relevant.is_empty()
                    || group.iter().any(|d| question.relevant.contains(&d.id))
            };
            set.questions.extend(
                self.questions
                    .iter()
                    .filter(belongs)
                    .map(|question| Question {
                        scope: n.to_string(),
                        ..question.clone()
                    }),
            );
        }
        set
    }
}

fn read_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let text = fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))?;
    text.lines()
        .map(|line| Ok(serde_json::from_str(line)?))
        .collect()
}
