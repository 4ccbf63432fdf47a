//! What is known about programs that run other programs: shells, wrappers, launchers and interpreters.

use crate::shell::Word;

const SHELLS: &[&str] = &["sh", "bash", "dash", "ash", "zsh", "ksh"];

/// Programs whose job is to run another, in a way that is not followed here.
const LAUNCHERS: &str = "busybox bwrap caffeinate chroot chrt csh doas env fish flock gdb ionice ltrace mksh nice \
    nohup nsenter nu parallel pkexec prlimit pwsh runuser script setarch setpriv setsid sg stdbuf strace su sudo \
    systemd-run taskset tcsh time timeout toybox unshare watch xargs xcrun";

/// Each interpreter, with the options by which it takes its code from the command line. `*` means that it always does.
const INTERPRETERS: &[(&str, &[&str])] = &[
    ("python", &["-c"]),
    ("pypy", &["-c"]),
    ("node", &["-e", "-p", "--eval", "--print", "--import", "--loader", "--experimental-loader"]),
    ("nodejs", &["-e", "-p", "--eval", "--print", "--import", "--loader", "--experimental-loader"]),
    ("bun", &["-e", "-p", "--eval", "--print"]),
    ("deno", &["eval", "repl"]),
    ("ruby", &["-e"]),
    ("perl", &["-e", "-E", "-M"]),
    ("php", &["-r", "-B", "-R", "-E"]),
    ("lua", &["-e"]),
    ("Rscript", &["-e"]),
    ("osascript", &["-e"]),
    ("awk", &["*"]),
    ("gawk", &["*"]),
    ("mawk", &["*"]),
    ("sed", &["*"]),
    ("jq", &["*"]),
];

pub fn is_shell(name: &str) -> bool {
    SHELLS.contains(&name)
}

pub fn runs_other_programs(name: &str, args: &[Word]) -> bool {
    let is_action = |arg: &Word| matches!(&*arg.text, "-exec" | "-execdir" | "-ok" | "-okdir") || arg.is_glob();
    is_shell(name) || LAUNCHERS.split(' ').any(|it| it == name) || (name == "find" && args.iter().any(is_action))
}

pub fn is_interpreter(name: &str) -> bool {
    inline_options(name).is_some()
}

/// Whether this is an interpreter whose code is in the command or on standard input, and not in a file.
pub fn runs_inline_code(name: &str, args: &[Word]) -> bool {
    let Some(options) = inline_options(name) else { return false };
    let gives_code = |arg: &Word| {
        let is_stdin = arg.text == "-" || arg.text.starts_with("/dev/") || arg.text.starts_with("/proc/");
        arg.is_glob() || is_stdin || options.iter().any(|option| has_option(&arg.text, option))
    };
    let only_asks = matches!(args, [only] if matches!(&*only.text, "--version" | "--help"));
    !only_asks && (args.iter().all(|arg| arg.text.starts_with('-')) || args.iter().any(gives_code))
}

fn inline_options(name: &str) -> Option<&'static [&'static str]> {
    let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    INTERPRETERS.iter().find(|(known, _)| *known == unversioned).map(|(_, options)| *options)
}

fn has_option(arg: &str, option: &str) -> bool {
    match option.as_bytes() {
        b"*" => true,
        &[b'-', letter] => arg.starts_with('-') && !arg.starts_with("--") && arg.contains(char::from(letter)),
        _ => arg.split('=').next() == Some(option),
    }
}

/// For a wrapper that changes nothing about which program runs, the position in `args` at which that program starts.
pub fn wrapped_at(name: &str, args: &[Word]) -> Option<usize> {
    // Options that stand alone, options that take a value, and how many operands come before the program.
    let (switches, valued, operands): (&[&str], &[&str], usize) = match name {
        "env" | "nohup" => (&[], &[], 0),
        "nice" => (&[], &["-n", "--adjustment="], 0),
        "stdbuf" => (&[], &["-i", "-o", "-e"], 0),
        "timeout" => (&["--foreground", "--preserve-status"], &["-k", "-s", "--kill-after=", "--signal="], 1),
        _ => return None,
    };
    let mut at = 0;
    while let Some(option) = args.get(at).map(|arg| &*arg.text).filter(|arg| arg.starts_with('-')) {
        at += match valued.iter().find(|valued| option.starts_with(**valued)) {
            Some(&valued) if option == valued && valued.len() == 2 => 2,
            Some(_) => 1,
            None if switches.contains(&option) => 1,
            None => return None,
        };
    }
    let program = at + operands;
    let is_plain = !args.get(program)?.text.contains('=') && !args[..program].iter().any(Word::is_glob);
    is_plain.then_some(program)
}

/// Whether this is a shell builtin that starts nothing and changes no file.
pub fn is_harmless_builtin(name: &str, args: &[Word]) -> bool {
    let first = args.first().map(|arg| &*arg.text);
    !args.iter().any(Word::is_glob)
        && match name {
            "true" | "false" | ":" | "pwd" | "echo" => true,
            // Bash evaluates the subscript in `test -v 'a[$(command)]'`.
            "test" => args.iter().all(|arg| !matches!(&*arg.text, "-v" | "-R")),
            "command" => first == Some("-v"),
            "cd" => args.len() == 1 && first.is_some_and(|folder| !folder.starts_with('-')),
            _ => false,
        }
}
