//! The bytes that a terminal sends for a key, named as tmux names it.

const NAMED: &[(&str, &str)] = &[
    ("enter return", "\r"),
    ("tab", "\t"),
    ("btab s-tab", "\x1b[Z"),
    ("space", " "),
    ("escape esc", "\x1b"),
    ("bspace backspace", "\x7f"),
    ("up", "\x1b[A"),
    ("down", "\x1b[B"),
    ("right", "\x1b[C"),
    ("left", "\x1b[D"),
    ("home", "\x1b[H"),
    ("end", "\x1b[F"),
    ("ic insert", "\x1b[2~"),
    ("dc delete del", "\x1b[3~"),
    ("ppage pageup pgup", "\x1b[5~"),
    ("npage pagedown pgdn", "\x1b[6~"),
];
const FUNCTION_KEYS: [&str; 12] =
    ["OP", "OQ", "OR", "OS", "[15~", "[17~", "[18~", "[19~", "[20~", "[21~", "[23~", "[24~"];

/// A name that is not a key's is typed as it stands.
pub fn encode(key: &str) -> String {
    let name = key.to_ascii_lowercase();
    let after = |prefixes: &[&str]| prefixes.iter().find_map(|prefix| name.strip_prefix(prefix));
    let named = || NAMED.iter().find(|(names, _)| names.split(' ').any(|known| known == name)).map(|it| it.1.into());
    let function =
        || Some(format!("\x1b{}", FUNCTION_KEYS.get(after(&["f"])?.parse::<usize>().ok()?.checked_sub(1)?)?));
    let control = || match after(&["c-", "ctrl-", "ctrl+", "^"])?.as_bytes() {
        &[letter @ b'@'..=b'z'] => Some(char::from(letter & 0x1f).into()),
        _ => None,
    };
    let meta = || after(&["m-"]).filter(|rest| !rest.contains('-')).map(|_| format!("\x1b{}", encode(&key[2..])));
    named().or_else(function).or_else(control).or_else(meta).unwrap_or_else(|| key.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_are_named_in_any_case_and_other_text_is_typed() {
        let keys = ["Enter", "C-c", "ctrl+D", "M-X", "F5", "Up", "F13", "Yes 好"].map(encode);
        assert_eq!(keys, ["\r", "\x03", "\x04", "\x1bX", "\x1b[15~", "\x1b[A", "F13", "Yes 好"]);
    }
}
