//! The words that say what a value is: a secret, or a hash or id that only looks like one.

use super::is_any;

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
    (Name::Vague, &["credential", "appkey", "privkey", "masterauth", "schluessel", "sleutel"]),
];

/// These count only as whole words: `monkey` and `bypass` tell nothing.
#[rustfmt::skip]
const WORDS: &[&str] = &[
    "auth", "authenticate", "authorization", "bearer", "chave", "chiave", "clave", "cle", "clef",
    "cred", "dsn", "hmac", "identified", "jeton", "jwt", "key", "klucz", "login", "mdp", "otp",
    "parola", "pass", "passe", "pat", "pepper", "psk", "pw", "pwd", "salt", "securestring", "totp",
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
    "guid", "hash", "id", "integrity", "kid", "md", "name", "nonce", "path", "rev", "revision",
    "sha", "thumbprint", "uuid", "version",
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
    by_ending(&[previous, word].concat())
        .or_else(|| by_ending(singular))
        .or_else(|| is_among(WORDS).then_some(Name::Vague))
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
            Some(Meaning::Secret(class)) => return by_ending(rest).or(Some(class)),
            None => is_last &= is_any(word, QUALIFIERS),
        }
        rest = start;
    }
    None
}

/// Ignores case, digits and separators.
fn by_ending(name: &str) -> Option<Name> {
    let letters = name
        .bytes()
        .rev()
        .filter(u8::is_ascii_alphabetic)
        .map(|byte| byte.to_ascii_lowercase());
    let is_ending = |ending: &&str| letters.clone().take(ending.len()).eq(ending.bytes().rev());
    let (class, _) = ENDINGS
        .iter()
        .find(|(_, endings)| endings.iter().any(is_ending))?;
    Some(*class)
}

/// Splits off the last run of letters, or its last part in camel case. Returns the text before it too.
pub(super) fn last_word(text: &str) -> Option<(&str, &str)> {
    // The vowel signs of Indic scripts and Thai are not all letters to Unicode.
    let is_letter = |c: char| c.is_alphabetic() || ('\u{900}'..'\u{e80}').contains(&c);
    let text = text.trim_end_matches(|c| !is_letter(c));
    let start = text.trim_end_matches(is_letter).len();
    let hump = text.as_bytes()[start..]
        .windows(2)
        .rposition(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    (!text.is_empty()).then(|| text.split_at(hump.map_or(start, |hump| start + hump + 1)))
}
