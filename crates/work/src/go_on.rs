//! Tells a request to go on with earlier work from one that names work of its own.
//!
//! Length alone cannot: "upgrade react" is as short as "keep going", and "continue, then push" is
//! longer. So this knows the word for it in the common languages. In any other, a single word counts.

use crumbtrail_embed::is_vague;
use crumbtrail_model::text;

/// They say nothing of what to do.
const FILLER: &str = "ahead alright bitte cool do favor fine finish fix good great hello hey hi k lets look now \
    ok okay por proceed right sure thank thanks then y yeah yep yes";
/// These have other uses, as in "the continue button", so only filler may come before them.
const OPENERS: &[&str] = &[
    "carry on",
    "continua",
    "continuar",
    "continue",
    "continuez",
    "finish it",
    "finish the rest",
    "finish up",
    "finish what",
    "go ahead",
    "go on",
    "keep going",
    "keep working",
    "pick it up",
    "pick up",
    "proceed",
    "resume",
    "take over",
];
/// The starts of words in other languages.
const STEMS: &[&str] = &[
    "continú",
    "devam",
    "folytas",
    "fortfahr",
    "fortsæt",
    "fortsätt",
    "fortset",
    "jatka",
    "kontynu",
    "lanjut",
    "pokrač",
    "poursui",
    "prosegui",
    "prossi",
    "reprends",
    "retoma",
    "sigue",
    "tiếp",
    "verder",
    "weitermach",
    "συνέχ",
    "дальше",
    "продовж",
    "продолж",
    "המשך",
    "استمر",
    "تابع",
    "जारी",
    "계속",
    "이어서",
];
/// As [`STEMS`], in scripts without spaces.
const PARTS: &[&str] = &["ต่อ", "继续", "繼續", "接着", "続き", "続け", "続行"];
/// How far into a request these are looked for, in words and in characters.
const FIRST_WORDS: usize = 5;
const FIRST_CHARACTERS: usize = 12;

pub fn says_go_on(request: &str) -> bool {
    let request = without_placeholders(&text::clip(request, 300)).to_lowercase();
    let words: Vec<_> = request
        .split([' ', ',', '.', '!', '?', ':', '\'', '’'])
        .filter(|it| !it.is_empty())
        .collect();
    let is_filler = |word: &&str| FILLER.split(' ').any(|it| it == *word) || is_vague(word);
    let filler = words.iter().take_while(|word| is_filler(word)).count();
    let opens_at = |nth: usize| {
        let rest = words[nth..].join(" ") + " ";
        OPENERS.iter().any(|it| {
            rest.strip_prefix(it)
                .is_some_and(|after| after.starts_with(' '))
        })
    };
    // "The" and "a" make a noun of what follows.
    let mut starts =
        (0..=filler).take_while(|&nth| nth == 0 || !matches!(words[nth - 1], "the" | "a"));
    let is_stem =
        |word: &&str| *word == "weiter" || STEMS.iter().any(|stem| word.starts_with(stem));
    let start: String = request.chars().take(FIRST_CHARACTERS).collect();
    // "Claude ran out of tokens, can you take over?"
    let asks_to_take_over = |clause: &str| {
        let clause = clause.trim().trim_end_matches(" please");
        let before = ["take over", "continue", "carry on"]
            .iter()
            .find_map(|it| clause.strip_suffix(it));
        before.is_some_and(|before| before.split_whitespace().all(|word| is_filler(&word)))
    };
    request.split([',', '.', '!', '?']).any(asks_to_take_over)
        || filler == words.len()
        || is_one_word(&words)
        || starts.any(opens_at)
        || words.iter().take(FIRST_WORDS).any(is_stem)
        || PARTS.iter().any(|part| start.contains(part))
}

/// "B", "2" or "avanti", but not "PROJ-12", nor a sentence in a script without spaces.
fn is_one_word(words: &[&str]) -> bool {
    let [word] = words else {
        return false;
    };
    word.chars().count() <= 2 || word.chars().all(|c| c.is_alphabetic() && c < '\u{e00}')
}

/// Without `[Image #1]` and `[Pasted text #2 +40 lines]`.
pub fn without_placeholders(request: &str) -> String {
    let kept = request
        .split_inclusive(']')
        .map(|piece| match piece.rsplit_once('[') {
            Some((before, inside))
                if inside.starts_with("Image") || inside.starts_with("Pasted ") =>
            {
                before
            }
            _ => piece,
        });
    text::one_line(&kept.collect::<String>())
}

#[test]
fn going_on_is_told_from_a_task_however_short_or_long() {
    let go_on = "continue | ok, keep going | Pick up where Claude left off | B | fix it | where were we? | avanti \
        | continue, then commit and push | Can you carry on from yesterday | continue por favor | продолжай \
        | Bitte mach da weiter, wo Claude aufgehört hat | 请继续 | 前回の続きからお願いします | 계속해 주세요 \
        | Claude ran out of tokens, can you take over? | [Image #1] | [Image #1] fix this";
    for request in go_on.split(" | ") {
        assert!(says_go_on(request), "{request}");
    }
    let tasks = "Add search | What is VAT? | upgrade react | fix the build | fix issue #482 | PROJ-1234 | Login kaputt \
        | dark mode please | 修复登录错误 | The continue button is broken | Add a resume upload | [Image #1] the footer overlaps";
    for request in tasks.split(" | ") {
        assert!(!says_go_on(request), "{request}");
    }
}
