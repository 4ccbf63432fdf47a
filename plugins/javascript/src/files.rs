//! Files, in the folders that the host has opened. Paths are absolute. A failure throws WASI's error number.

use std::cell::RefCell;
use std::fs::{self, File, FileTimes, FileType, Metadata};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::time::{Duration, SystemTime};

use boa_engine::object::ObjectInitializer;
use boa_engine::{JsError, JsResult};

use crate::values::Bytes;

const EBADF: i32 = 8;
const EINVAL: i32 = 28;

thread_local! {
    /// By descriptor.
    static OPEN: RefCell<Vec<Option<File>>> = RefCell::default();
}

/// The kind, the size, and when it was modified, read and made.
type Status = (&'static str, u64, f64, f64, f64);

pub fn offer(native: &mut ObjectInitializer) {
    offer!(native:
        "readFile" => |path: String| thrown(fs::read(path).map(Bytes)),
        "status" => |path: String| thrown(fs::metadata(path).map(status)),
        "linkStatus" => |path: String| thrown(fs::symlink_metadata(path).map(status)),
        "readLink" => |path: String| thrown(fs::read_link(path).map(|target| target.to_string_lossy().into_owned())),
        "list" => |path: String| thrown(list(&path)),
        "makeFolder" => |path: String| thrown(fs::create_dir(path)),
        "removeFolder" => |path: String| thrown(fs::remove_dir(path)),
        "removeFile" => |path: String| thrown(fs::remove_file(path)),
        "rename" => |from: String, to: String| thrown(fs::rename(from, to)),
        "link" => |from: String, to: String| thrown(fs::hard_link(from, to)),
        "open" => open,
        "close" => |fd: usize| thrown(OPEN.with_borrow_mut(|open| open.get_mut(fd)?.take()).map(drop).ok_or_else(closed)),
        "read" => read,
        "write" => |fd: usize, bytes: Bytes, at: Option<u64>| with_file_at(fd, at, |file| file.write_all(&bytes.0)),
        "fileStatus" => |fd: usize| with_file(fd, |file| file.metadata().map(status)),
        "resize" => |fd: usize, size: u64| with_file(fd, |file| file.set_len(size)),
        "sync" => |fd: usize| with_file(fd, |file| file.sync_all()),
        "setTimes" => set_times,
    );
}

fn thrown<T>(result: io::Result<T>) -> JsResult<T> {
    result.map_err(|error| JsError::from_opaque(error.raw_os_error().unwrap_or(EINVAL).into()))
}

fn closed() -> io::Error {
    io::Error::from_raw_os_error(EBADF)
}

fn kind(file_type: FileType) -> &'static str {
    match file_type {
        _ if file_type.is_file() => "file",
        _ if file_type.is_dir() => "folder",
        _ if file_type.is_symlink() => "link",
        _ => "other",
    }
}

fn status(metadata: Metadata) -> Status {
    let ms = |time: io::Result<SystemTime>| {
        let since = time.ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        since.unwrap_or_default().as_secs_f64() * 1000.0
    };
    let (modified, accessed, created) = (ms(metadata.modified()), ms(metadata.accessed()), ms(metadata.created()));
    (kind(metadata.file_type()), metadata.len(), modified, accessed, created)
}

fn list(path: &str) -> io::Result<Vec<(String, &'static str)>> {
    let describe = |entry: fs::DirEntry| Ok((entry.file_name().to_string_lossy().into(), kind(entry.file_type()?)));
    let mut entries = fs::read_dir(path)?.map(|entry| describe(entry?)).collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    Ok(entries)
}

/// `how` has a letter for each of: read, write, append, create, truncate, and exclusive.
fn open(path: String, how: String) -> JsResult<usize> {
    let has = |letter| how.contains(letter);
    let mut options = File::options();
    options.read(has('r')).write(has('w')).append(has('a')).create(has('c')).truncate(has('t')).create_new(has('x'));
    let file = thrown(options.open(path))?;
    Ok(OPEN.with_borrow_mut(|open| {
        // The first three are the standard streams.
        let fd = (3..).find(|fd| open.get(*fd).is_none_or(Option::is_none)).unwrap_or_default();
        open.resize_with(open.len().max(fd + 1), || None);
        open[fd] = Some(file);
        fd
    }))
}

fn with_file<T>(fd: usize, action: impl FnOnce(&mut File) -> io::Result<T>) -> JsResult<T> {
    thrown(OPEN.with_borrow_mut(|open| action(open.get_mut(fd).and_then(Option::as_mut).ok_or_else(closed)?)))
}

/// Working at a given position leaves the file's own position where it was.
fn with_file_at<T>(fd: usize, at: Option<u64>, action: impl FnOnce(&mut File) -> io::Result<T>) -> JsResult<T> {
    with_file(fd, |file| {
        let Some(at) = at else { return action(file) };
        let before = file.stream_position()?;
        file.seek(SeekFrom::Start(at))?;
        let result = action(file);
        file.seek(SeekFrom::Start(before)).and(result)
    })
}

fn read(fd: usize, most: u64, at: Option<u64>) -> JsResult<Bytes> {
    let mut bytes = Vec::new();
    with_file_at(fd, at, |file| file.take(most).read_to_end(&mut bytes))?;
    Ok(Bytes(bytes))
}

fn set_times(fd: usize, accessed_ms: u64, modified_ms: u64) -> JsResult<()> {
    let time = |ms| SystemTime::UNIX_EPOCH + Duration::from_millis(ms);
    with_file(fd, |file| {
        file.set_times(FileTimes::new().set_accessed(time(accessed_ms)).set_modified(time(modified_ms)))
    })
}
