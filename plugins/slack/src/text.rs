//! Slack's ways of writing links, people and emoji.

/// Slack takes a reaction only by name. These are the usual ones.
const EMOJI: [(&str, &str); 12] = [
    ("👀", "eyes"),
    ("👍", "+1"),
    ("👎", "-1"),
    ("✅", "white_check_mark"),
    ("❌", "x"),
    ("❤", "heart"),
    ("🎉", "tada"),
    ("🔥", "fire"),
    ("🙏", "pray"),
    ("🤔", "thinking_face"),
    ("⏳", "hourglass_flowing_sand"),
    ("🦞", "lobster"),
];

pub fn emoji_name(emoji: &str) -> &str {
    let emoji = emoji.trim_matches([':', '\u{fe0f}']);
    EMOJI.iter().find(|(known, _)| *known == emoji).map_or(emoji, |(_, name)| name)
}

/// The text as its writer saw it.
pub fn plain(mrkdwn: &str) -> String {
    let mut pieces = mrkdwn.split('<');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (inside, rest) = piece.split_once('>').unwrap_or((piece, ""));
        let (target, label) = inside.split_once('|').unwrap_or((inside, ""));
        text += &match (target.split_at_checked(1), label) {
            (Some(("!", group)), "") => format!("@{group}"),
            (_, "") => target.into(),
            (Some((sign @ ("@" | "#"), _)), _) => format!("{sign}{label}"),
            _ if target.starts_with('!') || target.ends_with(label) => label.into(),
            _ => format!("{label} ({target})"),
        };
        text += rest;
    }
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}
