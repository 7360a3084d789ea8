//! The words that say what a value is: a secret, or a hash or id that only looks like one.

use super::is_any;
use super::random::is_random;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Name {
    Password,
    Key,
    /// Lexers and language models have tokens too.
    Token,
    /// Often something else: `pass`, `auth`, `SORT_KEY`.
    Vague,
}

impl Name {
    pub(super) fn kind(self) -> &'static str {
        match self {
            Self::Password => "password",
            Self::Token => "token",
            Self::Key | Self::Vague => "secret",
        }
    }

    /// Whether `text` looks random enough for a name of this kind. Short hashes are keys of maps.
    pub(super) fn is_generated(self, text: &str) -> bool {
        let is_short_hash = text.len() < 20 && text.bytes().all(|b| b.is_ascii_hexdigit());
        !(self == Self::Vague && is_short_hash) && is_random(text)
    }
}

/// These also count at the end of a longer word, as in `PGPASSWORD` or `Datenbankpasswort`.
#[rustfmt::skip]
const ENDINGS: &[(Name, &[&str])] = &[
    (Name::Password, &[
        "password", "passwd", "passphrase", "passcode", "requirepass", "storepass", "keypass",
        "passwort", "kennwort", "motdepasse", "contrasena", "senha", "wachtwoord", "losenord",
        "passord", "adgangskode", "salasana", "haslo", "heslo", "sifre", "katasandi",
    ]),
    (Name::Key, &[
        "secret", "apikey", "accesskey", "accountkey", "authkey", "encryptionkey", "licensekey",
        "masterkey", "privatekey", "secretkey", "secretkeybase", "signingkey", "subscriptionkey",
        "secreto", "segredo", "segreto", "geheimnis",
    ]),
    (Name::Token, &["token"]),
    (Name::Vague, &[
        "credential", "appkey", "privkey", "masterauth", "dbpass", "recoverycode", "backupcode",
        "securestring", "sleutel",
    ]),
];

/// These count only as whole words: `monkey` and `bypass` tell nothing.
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "auth", "authenticate", "authorization", "bearer", "chave", "chiave", "clave", "cle", "clef",
    "cred", "dsn", "hmac", "identified", "jeton", "jwt", "key", "klucz", "login", "mdp", "otp",
    "parola", "pass", "passe", "pat", "pepper", "psk", "pw", "pwd", "salt", "totp",
];

/// These count anywhere in a word, since their languages add endings or use no spaces.
#[rustfmt::skip]
const STEMS: &[(Name, &[&str])] = &[
    (Name::Password, &[
        "contraseña", "hasło", "lösenord", "şifre", "jelszó", "khẩu", "парол", "κωδικ", "密码", "密碼",
        "口令", "パスワード", "비밀번호", "암호", "مرور", "סיסמ", "पासवर्ड", "รหัสผ",
    ]),
    (Name::Key, &[
        "schlüssel", "clé", "ключ", "секрет", "токен", "密钥", "秘钥", "密鑰", "金鑰", "令牌", "キー",
        "鍵", "トークン", "シークレット", "키", "토큰", "시크릿",
    ]),
];

/// These say that a value is no secret, however it looks: `key_id`, "fixed the login in commit…".
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "address", "arn", "branch", "checksum", "commit", "digest", "etag", "file", "fingerprint",
    "guid", "hash", "id", "integrity", "kid", "md", "name", "nonce", "oid", "path", "rev",
    "revision", "sha", "thumbprint", "uuid", "version",
];

/// What makes the `key` after it no secret.
#[rustfmt::skip]
const OTHER_KEYS: &[&str] = &[
    "cache", "foreign", "gpg", "host", "idempotency", "object", "partition", "primary", "pub",
    "public", "row", "site", "sort",
];

/// Endings that say which secret is meant and not what a name holds: `DB_PASSWORD_PROD`.
#[rustfmt::skip]
const QUALIFIERS: &[&str] = &[
    "admin", "dev", "live", "local", "new", "old", "prod", "production", "root", "staging", "test",
];

/// What the word before a value says about it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Secret(Name),
    Harmless,
}

/// `previous` is the word before `word`, or empty.
pub(super) fn meaning(previous: &str, word: &str) -> Option<Meaning> {
    if !word.is_ascii() {
        let word = word.to_lowercase();
        let (name, _) = STEMS
            .iter()
            .find(|(_, stems)| stems.iter().any(|stem| word.contains(stem)))?;
        return Some(Meaning::Secret(*name));
    }
    let singular = word.strip_suffix(['s', 'S']).unwrap_or(word);
    let is_among = |words| is_any(word, words) || is_any(singular, words);
    if is_among(HARMLESS) || (is_among(&["key"]) && is_any(previous, OTHER_KEYS)) {
        // Vault's secret id is its password.
        let is_secret_id = is_any(previous, &["secret"]) && is_among(&["id"]);
        return (!is_secret_id).then_some(Meaning::Harmless);
    }
    // As in `rootpw` or `SMTPPASS`.
    let is_glued = ["pw", "pwd", "PW", "PWD", "PASS"]
        .iter()
        .any(|end| word.ends_with(end));
    by_ending(previous, word)
        .or_else(|| by_ending(previous, singular))
        .or_else(|| (is_among(WORDS) || is_glued).then_some(Name::Vague))
        .map(Meaning::Secret)
}

/// Judges a name such as `dbPassword` or `API_KEY_2`. A telling word that is not at the end, as in
/// `password_field`, makes it vague.
pub(super) fn classify(name: &str) -> Option<Name> {
    let mut rest = name;
    let mut is_last = true;
    while let Some((start, word)) = last_word(rest) {
        let previous = last_word(start).map_or("", |(_, previous)| previous);
        let is_short_password = matches!(word, "PASS" | "PWD" | "PW") && !previous.is_empty();
        match meaning(previous, word) {
            Some(Meaning::Harmless) => return None,
            Some(_) if !is_last || is_any(word, &["tokens", "secrets"]) => {
                return Some(Name::Vague);
            }
            Some(_) if is_short_password || name == "Pwd" => return Some(Name::Password),
            Some(Meaning::Secret(class)) => return by_ending(start, word).or(Some(class)),
            None => is_last &= is_any(word, QUALIFIERS),
        }
        rest = start;
    }
    None
}

/// Ignores case, digits and separators. An ending can begin before the last word, as in `api_key`.
fn by_ending(before: &str, word: &str) -> Option<Name> {
    let mut end = [0; 16];
    let letters = before
        .bytes()
        .chain(word.bytes())
        .filter(u8::is_ascii_alphabetic);
    for (slot, letter) in end.iter_mut().rev().zip(letters.rev()) {
        *slot = letter.to_ascii_lowercase();
    }
    let (name, _) = ENDINGS.iter().find(|(_, endings)| {
        endings
            .iter()
            .any(|ending| end.ends_with(ending.as_bytes()))
    })?;
    Some(*name)
}

/// The text before the last word, and that word: a run of letters, or its last part in camel case.
pub(super) fn last_word(text: &str) -> Option<(&str, &str)> {
    // The vowel signs of Indic scripts and Thai are not all letters to Unicode.
    let is_letter = |c: char| c.is_alphabetic() || ('\u{900}'..'\u{e80}').contains(&c);
    let text = text.trim_end_matches(|c| !is_letter(c));
    let (mut start, mut next) = (text.len(), ' ');
    for (at, c) in text.char_indices().rev() {
        if !is_letter(c) || (c.is_ascii_lowercase() && next.is_ascii_uppercase()) {
            break;
        }
        (start, next) = (at, c);
    }
    (!text.is_empty()).then(|| text.split_at(start))
}
