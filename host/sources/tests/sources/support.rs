//! A scratch home, archives to order, and servers on loopback.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use openclaw_config::{Config, Env};
use openclaw_sources::{Downloader, Fetched, Fetcher, SourceError};
use parking_lot::Mutex;

pub const WASM: &[u8] = b"\0asm\x0d\0\x01\0";

pub struct Home {
    folder: tempfile::TempDir,
    variables: Vec<(String, String)>,
}

impl Home {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().display().to_string();
        let path = format!("{home}/bin:{}", std::env::var("PATH").unwrap());
        Self { folder, variables: vec![("HOME".into(), home), ("PATH".into(), path)] }
    }

    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }

    pub fn script(&self, name: &str, body: &str) {
        let path = self.write(name, format!("#!/bin/sh\n{body}\n"));
        std::fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    }

    pub fn config(&self) -> Config {
        Config::load(&Env::from_iter(self.variables.clone())).unwrap()
    }

    pub fn downloader(&self) -> Downloader {
        Downloader::from_config(&self.config()).unwrap()
    }

    pub async fn fetch(&self, source: impl ToString) -> Result<Fetched, SourceError> {
        fn sendable<T: Send>(future: T) -> T {
            future
        }
        sendable(Fetcher::new(&self.config(), self.downloader()).fetch(&source.to_string().parse()?, &|_| ())).await
    }

    pub async fn refusal(&self, source: impl ToString) -> String {
        self.fetch(source).await.unwrap_err().to_string()
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.variables.clone()).current_dir(self.folder.path());
        command
    }

    /// Runs a shell script in the home, and returns what it printed.
    pub fn sh(&self, script: &str) -> String {
        let output = self.command("sh").args(["-ec", script]).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim().into()
    }
}

pub fn read(folder: &Path, name: &str) -> String {
    std::fs::read_to_string(folder.join(name)).unwrap()
}

/// Names are written as given, however bad.
pub fn tar(entries: &[(&str, tar::EntryType, &[u8])]) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, kind, contents) in entries {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_entry_type(*kind);
        header.set_mode(0o6777);
        header.set_size(contents.len() as u64);
        header.set_cksum();
        builder.append(&header, *contents).unwrap();
    }
    builder.into_inner().unwrap()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn tgz(files: &[(&str, &str)]) -> Vec<u8> {
    gzip(&tar(&files.iter().map(|(name, text)| (*name, tar::EntryType::Regular, text.as_bytes())).collect::<Vec<_>>()))
}

pub fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(text.as_bytes()).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

pub type Seen = http::Request<Bytes>;

pub struct Server {
    pub url: String,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Server {
    pub async fn start(answer: impl Fn(&Seen) -> Response + Send + Sync + 'static) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let server = Self { url: format!("http://{}", listener.local_addr().unwrap()), seen: Arc::default() };
        let (seen, answer) = (server.seen.clone(), Arc::new(answer));
        let app = axum::Router::new().fallback(move |request: Request| async move {
            let (head, body) = request.into_parts();
            let request = Seen::from_parts(head, axum::body::to_bytes(body, usize::MAX).await.unwrap());
            seen.lock().push(request.clone());
            answer(&request)
        });
        tokio::spawn(axum::serve(listener, app).into_future());
        server
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.seen.lock().clone()
    }
}

pub fn header<'a>(seen: &'a Seen, name: &str) -> &'a str {
    seen.headers().get(name).map_or("", |value| value.to_str().unwrap())
}

pub fn answer(status: u16, headers: &[(&'static str, &str)], body: impl Into<Bytes>) -> Response {
    let headers = axum::response::AppendHeaders(headers.iter().copied());
    (http::StatusCode::from_u16(status).unwrap(), headers, body.into()).into_response()
}

/// A real registry, which ends with this value.
pub struct Daemon(Child);

impl Daemon {
    pub fn free_address() -> String {
        std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
    }

    pub fn start(command: &mut Command, address: &str) -> Self {
        let daemon = Self(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        for _ in 0..1200 {
            if std::net::TcpStream::connect(address).is_ok() {
                return daemon;
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        panic!("{command:?} did not start");
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
