//! The list of skills in the system prompt.
//!
//! It is paid for on every request, so a folder is named once for all the skills in it, and a skill in the usual
//! place costs five characters beyond its name and description.

use std::path::Path;

use openclaw_api::text::{abridged, one_line, single_spaced};

use crate::scan::SKILL_FILE;
use crate::search;
use crate::skill::Skill;

const OPENING: &str = "## Skills\nIf a skill fits the task, read its file first and follow it. \
                       In it, {baseDir} and relative paths mean its folder.\n";
/// The most that the Agent Skills format allows.
const MAX_DESCRIPTION_CHARS: usize = 1024;

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    pub chars: usize,
    pub skills: usize,
}

/// Lists the skills that the model may choose, in order, as far as `budget` goes. Marks those that it listed.
pub(crate) fn write(skills: &mut [Skill], budget: Budget) -> String {
    let mut visible: Vec<&mut Skill> = skills.iter_mut().filter(|skill| skill.is_model_visible()).collect();
    visible.sort_by(|a, b| {
        (a.source.claim_to_room(), a.root.as_os_str()).cmp(&(b.source.claim_to_room(), b.root.as_os_str()))
    });
    let total = visible.len();
    let (mut text, mut chars, mut listed) = (OPENING.to_owned(), OPENING.len(), 0);
    let mut open_root = None;
    for skill in visible.into_iter().take(budget.skills) {
        let mut lines = String::new();
        if skill.folder.parent() == Some(&skill.root) && open_root.as_ref() != Some(&skill.root) {
            lines = format!("In {}/ (NAME/{SKILL_FILE} unless given):\n", shown(&skill.root));
            open_root = Some(skill.root.clone());
        }
        lines += &line(skill, open_root.as_deref());
        chars += lines.chars().count();
        if chars + closing(total - listed - 1).len() > budget.chars {
            break;
        }
        text += &lines;
        skill.in_prompt = true;
        listed += 1;
    }
    text += &closing(total - listed);
    if total == 0 || text.chars().count() > budget.chars { String::new() } else { text.trim_end().into() }
}

/// A skill's line. Its file is given from `root` if it lies there, and left out if it is where its name says.
pub(crate) fn line(skill: &Skill, root: Option<&Path>) -> String {
    let file = root.and_then(|root| skill.file.strip_prefix(root).ok()).unwrap_or(&skill.file);
    let is_usual = file.is_relative() && file == Path::new(skill.name()).join(SKILL_FILE);
    let place = if is_usual { String::new() } else { format!(" ({})", shown(file)) };
    let description = single_spaced(&skill.header.description);
    format!("- {}{place}: {}\n", one_line(skill.name()), one_line(&abridged(&description, MAX_DESCRIPTION_CHARS)))
}

fn closing(left_out: usize) -> String {
    if left_out == 0 { String::new() } else { format!("{left_out} more: find them with {}.", search::NAME) }
}

fn shown(path: &Path) -> String {
    one_line(&path.to_string_lossy()).into_owned()
}
