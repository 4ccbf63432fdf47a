//! How a skill on ClawHub is named: `slug`, `@owner/slug` or `skills-sh:owner/repo/slug`.

use std::fmt;
use std::str::FromStr;

use super::InstallError;

#[derive(Debug, Clone, PartialEq)]
pub struct Reference {
    /// Also the name of the folder that the skill is installed in.
    pub slug: String,
    pub owner: Option<String>,
    /// The whole reference, for a skill that ClawHub lists from elsewhere and does not scan.
    pub external: Option<String>,
}

impl FromStr for Reference {
    type Err = InstallError;

    fn from_str(text: &str) -> Result<Self, InstallError> {
        let text = text.trim();
        let external = text.strip_prefix("skills-sh:");
        let parts: Vec<&str> = external.or(text.strip_prefix('@')).unwrap_or(text).split('/').collect();
        let is_plain = parts.iter().all(|part| part.is_ascii() && is_folder_name(part));
        let (slug, owner) = match (external, &parts[..]) {
            (Some(_), [_, _, slug]) if is_plain => (slug, None),
            (None, [owner, slug]) if is_plain && text.starts_with('@') => (slug, Some(owner.to_ascii_lowercase())),
            (None, [slug]) if is_plain && !text.starts_with('@') => (slug, None),
            _ => {
                return super::refuse(format!(
                    "`{text}` names no skill; write SLUG, @OWNER/SLUG or skills-sh:OWNER/REPO/SLUG"
                ));
            }
        };
        Ok(Self { slug: (*slug).into(), owner, external: external.map(|_| text.into()) })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.external, &self.owner) {
            (Some(whole), _) => f.write_str(whole),
            (None, Some(owner)) => write!(f, "@{owner}/{}", self.slug),
            (None, None) => f.write_str(&self.slug),
        }
    }
}

/// Whether `name` is one visible folder's name, and safe in a path, a URL or a shell.
pub(super) fn is_folder_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    name.len() <= 128 && name.starts_with(char::is_alphanumeric) && name.chars().all(is_plain)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_print_as_they_were_written() {
        for text in ["weather", "@ann/weather", "skills-sh:ann/tools.js/weather"] {
            let reference: Reference = text.parse().unwrap();
            assert_eq!((reference.slug.as_str(), reference.to_string().as_str()), ("weather", text));
        }
    }

    #[test]
    fn a_slug_is_never_a_path() {
        for text in ["", "..", ".hidden", "a/b", "@ann/..", "@ann/a/b", "@ann", "skills-sh:a/b", "a b", "wеather"] {
            assert!(text.parse::<Reference>().is_err(), "{text}");
        }
    }
}
