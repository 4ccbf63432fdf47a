//! `openclaw logs`.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use openclaw_config::{Env, Paths};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::app::load_config;
use crate::log::{self, Line, Settings};
use crate::output;

const POLL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Args {
    /// Go on printing lines as they are written
    #[arg(long, short)]
    follow: bool,
    /// How many of the latest lines to print
    #[arg(long, default_value_t = 200)]
    limit: usize,
    /// Give times in UTC
    #[arg(long)]
    utc: bool,
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    // A broken config is a common reason to want the log.
    let settings = load_config().and_then(|config| Ok(Settings::load(&config)?));
    let path = settings.map_or_else(|_| Settings::usual_file(&Paths::new(&Env::of_process())), |it| it.file);
    let zone = if args.utc { TimeZone::UTC } else { TimeZone::system() };
    let print = |line: &str| if args.json { output::data(line) } else { say!("{}", readable(line, &zone)) };

    let (mut tail, mut latest) = (Tail::default(), VecDeque::new());
    for file in [&log::older(&path), &path] {
        tail.read(file, |line| {
            latest.push_back(line.to_owned());
            latest.drain(..latest.len().saturating_sub(args.limit));
        })?;
    }
    if latest.is_empty() && tail.file.is_none() {
        note!("There is no log at {} yet. The gateway writes it.", path.display());
    }
    latest.iter().for_each(|line| print(line));
    while args.follow && !reader_leaves_within(POLL) {
        tail.read(&path, print)?;
    }
    Ok(())
}

pub fn readable(json: &str, zone: &TimeZone) -> String {
    let Ok(line) = serde_json::from_str::<Line>(json) else { return json.into() };
    let local = line.time.parse::<Timestamp>().map(|time| time.to_zoned(zone.clone()).strftime("%F %T").to_string());
    Line { time: local.unwrap_or(line.time), ..line }.to_string()
}

/// Whether standard output is closed, as by `head`, before the time is up.
fn reader_leaves_within(time: Duration) -> bool {
    let timeout = Timespec::try_from(time).unwrap_or_default();
    poll(&mut [PollFd::new(&io::stdout(), PollFlags::empty())], Some(&timeout)).is_ok_and(|ready| ready > 0)
}

/// Whether `latest` is the file that `old` has been reading, and has not been emptied since.
fn continues(mut old: &File, latest: &File) -> bool {
    let (Ok(place), Ok(old), Ok(latest)) = (old.stream_position(), old.metadata(), latest.metadata()) else {
        return true;
    };
    old.ino() == latest.ino() && place <= latest.len()
}

/// A place in a log, which follows it into its next file.
#[derive(Default)]
pub struct Tail {
    file: Option<BufReader<File>>,
    unfinished: Vec<u8>,
}

impl Tail {
    pub fn read(&mut self, path: &Path, mut each: impl FnMut(&str)) -> Result<()> {
        let latest = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            opened => Some(opened.with_context(|| format!("cannot read {}", path.display()))?),
        };
        self.read_on(&mut each)?;
        let is_new = |latest: &File| self.file.as_ref().is_none_or(|old| !continues(old.get_ref(), latest));
        if let Some(latest) = latest.filter(is_new) {
            *self = Self { file: Some(BufReader::new(latest)), unfinished: Vec::new() };
            self.read_on(&mut each)?;
        }
        Ok(())
    }

    fn read_on(&mut self, each: &mut impl FnMut(&str)) -> io::Result<()> {
        let Self { file: Some(file), unfinished } = self else { return Ok(()) };
        while file.read_until(b'\n', unfinished)? > 0 && unfinished.ends_with(b"\n") {
            each(String::from_utf8_lossy(unfinished).trim_end());
            unfinished.clear();
        }
        Ok(())
    }
}
