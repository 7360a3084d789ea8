use crumbtrail_core::{Error, Result};
use crumbtrail_model::{Kind, Text};
use crumbtrail_work::{CardEdit, NewCard, add_card, edit_card, list_cards, remove_card};

use super::{Call, Tool, answer, edited};
use crate::mcp::schema::{List, flag, given, list, one_of, parameters, text};
use crate::view::{CardChanged, Cards};

pub const TOOL: Tool = Tool {
    name: "card",
    description: "Keep a decision, dead end, idea or rule",
    read_only: false,
    schema: || {
        let properties = [
            (
                "kind",
                one_of(&["decision", "dead-end", "idea", "rule"]),
                "What it is",
            ),
            ("op", one_of(&["add", "edit", "rm", "ls"]), "Default: add"),
            ("text", text(), "Its words"),
            ("reason", text(), "Why"),
            ("supersedes", list(text()), "Refs it replaces"),
            ("at", text(), "As in note"),
            ("ref", text(), "For edit, rm"),
            ("private", flag(), "Keep out of git"),
        ];
        parameters(properties, &["kind"])
    },
    run,
};

#[derive(Default, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
enum Op {
    #[default]
    Add,
    Edit,
    Rm,
    Ls,
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Arguments {
    kind: Kind,
    #[serde(default)]
    op: Op,
    text: Option<Text>,
    reason: Option<Text>,
    supersedes: Option<List<String>>,
    at: Option<String>,
    #[serde(rename = "ref")]
    reference: Option<String>,
    #[serde(default)]
    private: bool,
}

fn run(mut call: Call) -> Result<String> {
    let Arguments {
        kind,
        op,
        text,
        reason,
        supersedes,
        at,
        reference,
        private,
    } = call.arguments()?;
    if matches!(kind, Kind::Goal | Kind::Checkpoint | Kind::Note) {
        return Err(Error::Invalid(format!(
            "a {} has a tool of its own",
            kind.noun()
        )));
    }
    let (project, supersedes) = (&call.project, given(supersedes));
    let reference =
        reference.ok_or_else(|| Error::Invalid("pass the card's `ref`; op `ls` lists them".into()));
    match op {
        Op::Add => {
            let (reason, supersedes) = (reason.unwrap_or_default(), supersedes.unwrap_or_default());
            let new = NewCard {
                reason,
                supersedes,
                at,
                private,
                ..NewCard::new(kind, text.unwrap_or_default())
            };
            answer(&CardChanged {
                verb: "Added",
                card: add_card(project, &new)?,
            })
        }
        Op::Edit => {
            let card = edit_card(
                project,
                kind,
                &reference?,
                &CardEdit {
                    text,
                    reason,
                    supersedes,
                    at,
                },
            )?;
            let verb = "Edited";
            edited(&CardChanged { verb, card }, private)
        }
        Op::Rm => answer(&remove_card(project, kind, &reference?)?),
        Op::Ls => answer(&Cards {
            kind,
            cards: list_cards(project, kind, false)?,
        }),
    }
}
