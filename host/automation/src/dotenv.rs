//! Changes one variable in `$STATE/.env`, and leaves the other lines as they are.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use openclaw_api::text::without_bom;
use openclaw_config::{Paths, lock_file, write_atomically};

pub fn file(paths: &Paths) -> PathBuf {
    paths.state().join(".env")
}

pub fn names(paths: &Paths) -> io::Result<Vec<String>> {
    Ok(parse(&read(paths)?)?.into_keys().collect())
}

/// `None` removes the variable. The file ends up readable by its owner alone. No error holds a value.
pub fn set(paths: &Paths, name: &str, value: Option<&str>) -> io::Result<()> {
    let _lock = lock_file(&paths.create_host()?.join("config.lock"))?;
    let (file, text) = (file(paths), changed(&read(paths)?, name, value)?);
    if file.exists() {
        fs::set_permissions(&file, Permissions::from_mode(0o600))?;
    }
    write_atomically(&file, text.as_bytes())
}

fn read(paths: &Paths) -> io::Result<String> {
    match fs::read_to_string(file(paths)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        text => Ok(without_bom(&text?).into()),
    }
}

fn changed(old: &str, name: &str, value: Option<&str>) -> io::Result<String> {
    let sets_it = |line: &str| {
        let (target, _) = line.split_once('=').unwrap_or_default();
        target.trim().trim_start_matches("export ").trim() == name
    };
    let mut text: String = old.split_inclusive('\n').filter(|line| !sets_it(line)).collect();
    let mut wanted = parse(old)?;
    wanted.remove(name);
    if let Some(value) = value {
        let escaped = value.replace('\\', r"\\").replace('"', "\\\"").replace('$', r"\$");
        text += &format!("{}{name}=\"{escaped}\"\n", if text.is_empty() || text.ends_with('\n') { "" } else { "\n" });
        wanted.insert(name.into(), value.into());
    }
    // A value of several lines, for one, would be left in pieces.
    let is_sound = parse(&text).is_ok_and(|found| found == wanted);
    if is_sound { Ok(text) } else { Err(io::Error::other("it cannot be changed safely; edit it by hand")) }
}

fn parse(text: &str) -> io::Result<BTreeMap<String, String>> {
    let variables = dotenvy::from_read_iter(text.as_bytes()).collect::<Result<_, _>>();
    variables.map_err(|_| io::Error::other("it has a line that is not NAME=value"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_value_reads_back_as_it_was_and_other_lines_stay() {
        let marks = ["'", "\"", "\\", "$", "${A}", " ", "#", "=", "密", "\\n"];
        for value in marks.iter().flat_map(|a| marks.map(|b| format!("{a}x{b}"))) {
            let text = changed("# mine\r\nexport X_KEY=old\r\nA=1", "X_KEY", Some(&value)).unwrap();
            assert!(text.starts_with("# mine\r\nA=1\n"), "{text}");
            assert_eq!(parse(&text).unwrap()["X_KEY"], value);
        }
    }

    #[test]
    fn a_value_of_several_lines_is_not_cut_up() {
        assert!(changed("X_KEY=\"one\nB=two\"\n", "X_KEY", None).is_err());
    }
}
