use crumbtrail_model::brief::{self, Brief, Focus, Quoted};
use crumbtrail_model::checkpoint::Checkpoint;
use crumbtrail_model::doc::Doc;
use crumbtrail_model::goal::Goal;
use crumbtrail_model::labels;
use crumbtrail_model::record::Ref;
use proptest::prelude::*;

fn brief_of(next: &str, filler: &str, cards: usize) -> Brief {
    let card = Quoted {
        reference: Ref::to("card"),
        text: filler.to_owned(),
        foreign: false,
    };
    let checkpoint = Checkpoint {
        next: next.to_owned(),
        question: filler.to_owned(),
        blockers: vec![filler.to_owned(); cards.min(3)],
        done: vec![filler.to_owned(); cards],
        ..Checkpoint::default()
    };
    let focus = Focus {
        goal: Goal::read(
            "goal",
            &Doc::parse(&format!("---\nstatus: active\n---\n# {filler}")),
        ),
        checkpoint: Some(checkpoint),
        next_task: None,
        waits_on: Vec::new(),
        claimed_by: None,
        foreign: Vec::new(),
    };
    Brief {
        focus: Some(focus),
        rules: vec![card.clone(); cards],
        dead_ends: vec![card; cards],
        ..Brief::default()
    }
}

proptest! {
    #[test]
    fn any_brief_fits_leads_with_the_next_action_and_is_recognised_again(
        filler in "a[a-z 结🚀\"<]{0,600}", cards in 0..60usize, budget in brief::MIN_BYTES..=brief::MAX_BYTES,
    ) {
        let brief = brief_of(&format!("go {filler}"), &filler, cards);
        prop_assert!(brief.framed(budget).unwrap().len() <= budget);
        let text = brief.text(budget);
        prop_assert!(text.lines().nth(1).unwrap().starts_with("Next: go a"));
        let rules: usize = text.lines().filter(|line| line.starts_with("Rule: ")).map(|line| line.len() + 1).sum();
        prop_assert!(rules <= budget / 4);
        let shown = text.lines().filter(|line| line.starts_with("Dead end")).count();
        prop_assert!(shown == cards || text.contains(&format!("{} dead end", cards - shown)), "{text}");
        prop_assert_eq!(labels::strip(&format!("before\n{text}after")), "before\nafter");
    }
}

#[test]
fn no_cut_splits_a_word_or_a_character() {
    for (unit, joint) in [("👨‍👩‍👧", ""), ("结", ""), ("naïve", " ")] {
        let brief = brief_of(&vec![unit; 3000].join(joint), "x", 0);
        for budget in brief::MIN_BYTES..brief::MIN_BYTES + 40 {
            let text = brief.text(budget);
            let next = text.lines().nth(1).unwrap().strip_prefix("Next: ").unwrap();
            let kept = next.strip_suffix('…').unwrap();
            assert_eq!(kept.replace(unit, "").trim(), "", "{budget}");
        }
    }
}
