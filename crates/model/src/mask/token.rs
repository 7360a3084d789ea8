//! Keys and tokens that announce themselves with a prefix.

use super::random::is_random;
use super::{Found, Word, is_word, peek, run, value};

/// What follows a prefix.
#[derive(Clone, Copy, PartialEq)]
enum Body {
    /// Word characters, after a prefix that is no part of any ordinary name.
    Plain,
    /// Word characters that must look random, since names start with this prefix too.
    Random,
    /// Word characters and dots.
    Dotted,
    Base64,
    /// Exactly the given number of capitals and digits.
    Capitals,
}

/// Kind, prefixes, and the shape and least length of the rest. The first match wins.
///
/// The lengths are below those of real tokens, so that one cut short is still masked.
#[rustfmt::skip]
const FORMATS: &[(&str, &[&str], Body, usize)] = &[
    ("Anthropic key", &["sk-ant-"], Body::Plain, 12),
    ("OpenAI key", &["sk-proj-", "sk-svcacct-"], Body::Plain, 12),
    ("OpenRouter key", &["sk-or-v1-"], Body::Plain, 16),
    ("Crumbtrail token", &["crumbs_pat_"], Body::Plain, 16),
    ("Stripe key", &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], Body::Plain, 10),
    ("API key", &["sk-", "sk_"], Body::Random, 20),
    ("GitHub token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], Body::Plain, 16),
    ("GitLab token", &["glpat-", "glrt-", "gldt-", "glptt-", "gloas-", "glcbt-", "glagent-"], Body::Dotted, 16),
    ("AWS key", &["AKIA", "ASIA"], Body::Capitals, 16),
    ("Google key", &["AIza", "GOCSPX-"], Body::Plain, 20),
    ("Google token", &["ya29."], Body::Dotted, 20),
    ("Slack token", &["xoxb-", "xoxp-", "xoxa-", "xoxc-", "xoxe-", "xoxr-", "xoxs-", "xapp-1-"], Body::Plain, 10),
    ("npm token", &["npm_"], Body::Random, 30),
    ("PyPI token", &["pypi-AgE"], Body::Plain, 16),
    ("RubyGems key", &["rubygems_"], Body::Random, 40),
    ("Docker token", &["dckr_pat_", "dckr_oat_"], Body::Plain, 16),
    ("Hugging Face token", &["hf_"], Body::Random, 30),
    ("Groq key", &["gsk_"], Body::Random, 30),
    ("xAI key", &["xai-"], Body::Random, 30),
    ("Perplexity key", &["pplx-"], Body::Random, 30),
    ("Replicate token", &["r8_"], Body::Random, 30),
    ("SendGrid key", &["SG."], Body::Dotted, 36),
    ("DigitalOcean token", &["dop_v1_", "doo_v1_", "dor_v1_"], Body::Plain, 20),
    ("Shopify token", &["shpat_", "shpca_", "shppa_", "shpss_"], Body::Plain, 20),
    ("Linear key", &["lin_api_"], Body::Plain, 20),
    ("Notion token", &["ntn_"], Body::Random, 30),
    ("Atlassian token", &["ATATT3"], Body::Base64, 30),
    ("Supabase key", &["sbp_", "sb_secret_"], Body::Random, 20),
    ("PlanetScale token", &["pscale_tkn_", "pscale_pw_", "pscale_oauth_"], Body::Dotted, 20),
    ("Postman key", &["PMAK-"], Body::Plain, 20),
    ("Pulumi token", &["pul-"], Body::Random, 40),
    ("Grafana token", &["glsa_", "glc_eyJ"], Body::Base64, 30),
    ("Sentry token", &["sntrys_", "sntryu_"], Body::Base64, 30),
    ("Heroku key", &["HRKU-"], Body::Plain, 30),
    ("Tailscale key", &["tskey-"], Body::Random, 20),
    ("Vault token", &["hvs.", "hvb."], Body::Random, 24),
    ("1Password token", &["ops_eyJ"], Body::Base64, 30),
    ("age key", &["AGE-SECRET-KEY-1"], Body::Plain, 30),
];

pub(super) fn find(word: Word<'_>) -> Option<Found<'_>> {
    // In `\nghp_…`, `%3Dghp_…` and after a colour code, the word starts with the end of an escape.
    let digits = run(word.name, |c| c.is_ascii_digit()).len();
    let escape = match word.before.as_bytes().last() {
        Some(b'\\') if word.name.starts_with(['n', 'r', 't']) => 1,
        Some(b'[' | b';') if word.name[digits..].starts_with('m') => digits + 1,
        Some(b'%') if word.name.len() > 2 => 2,
        _ => word.name.len() - word.name.trim_start_matches(['-', '_']).len(),
    };
    at_start(word.rest).or_else(|| (escape > 0).then(|| at_start(&word.rest[escape..]))?)
}

pub(super) fn at_start(text: &str) -> Option<Found<'_>> {
    // Most words end here: a token has no space this early.
    let start = text
        .as_bytes()
        .get(..14)
        .filter(|start| !start.contains(&b' '))?;
    let prefixed = FORMATS.iter().find_map(|&(kind, prefixes, body, min)| {
        let prefix = prefixes
            .iter()
            .find(|prefix| prefix.as_bytes()[0] == start[0] && text.starts_with(**prefix))?;
        let rest = &text[prefix.len()..];
        body.fits(body.take(peek(rest)), min).then(|| Found {
            kind,
            secret: &text[..prefix.len() + body.take(rest).len()],
        })
    });
    prefixed.or_else(|| jwt(text)).or_else(|| telegram(text))
}

impl Body {
    fn take(self, text: &str) -> &str {
        match self {
            Self::Plain | Self::Random | Self::Capitals => run(text, is_word),
            Self::Dotted => run(text, |c| is_word(c) || c == '.').trim_end_matches('.'),
            Self::Base64 => run(text, |c| is_word(c) || matches!(c, '+' | '/' | '=')),
        }
    }

    fn fits(self, body: &str, min: usize) -> bool {
        let capital_or_digit = |c: char| c.is_ascii_uppercase() || c.is_ascii_digit();
        let unbroken = |len| value::segments(body).any(|segment| segment.len() >= len);
        body.len() >= min
            && match self {
                Self::Capitals => body.len() == min && body.chars().all(capital_or_digit),
                Self::Random => {
                    unbroken(20) || (is_random(body) && body.contains(char::is_uppercase))
                }
                _ => unbroken(16) || body.contains(capital_or_digit),
            }
    }
}

/// `eyJ` is `{"` in base64.
fn jwt(text: &str) -> Option<Found<'_>> {
    let header = text.starts_with("eyJ").then(|| run(text, is_word))?;
    let claims = run(text[header.len()..].strip_prefix('.')?, is_word);
    (header.len() >= 10 && (claims.starts_with("eyJ") || claims.len() >= 16)).then(|| Found {
        kind: "JSON web token",
        secret: Body::Dotted.take(text),
    })
}

/// A bot's number and `:AA`. The API's URLs put `bot` in front.
fn telegram(text: &str) -> Option<Found<'_>> {
    let text = text.strip_prefix("bot").unwrap_or(text);
    let bot = run(text, |c| c.is_ascii_digit());
    let key = run(text[bot.len()..].strip_prefix(":AA")?, is_word);
    (bot.len() >= 8 && key.len() >= 30).then(|| Found {
        kind: "Telegram token",
        secret: &text[..bot.len() + ":AA".len() + key.len()],
    })
}
