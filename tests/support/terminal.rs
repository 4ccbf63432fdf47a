//! A command at a real terminal, for tests of what a person sees and types.

use std::io::{Read, Write};
use std::process::Child;
use std::sync::{Arc, Mutex};

use pty_process::blocking::{Command, Pty, open};

use super::{Home, PATIENCE, eventually};

pub struct Terminal {
    process: Child,
    pty: Arc<Pty>,
    /// What has appeared since the last `expect`.
    screen: Arc<Mutex<Vec<u8>>>,
}

impl Terminal {
    pub fn start(home: &Home, args: &[&str]) -> Self {
        let (pty, pts) = open().unwrap();
        pty.resize(pty_process::Size::new(40, 200)).unwrap();
        let command = Command::new(super::executable()).args(args).env_clear().envs(&home.env).env("TERM", "xterm");
        let process = command.current_dir(&home.workspace).spawn(pts).unwrap();
        let (pty, screen) = (Arc::new(pty), Arc::<Mutex<Vec<u8>>>::default());
        let (reader, shown) = (pty.clone(), screen.clone());
        std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = (&*reader).read(&mut buffer) {
                shown.lock().unwrap().extend_from_slice(&buffer[..count]);
            }
        });
        Self { process, pty, screen }
    }

    /// Waits for `text`, and returns all that appeared up to its end.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> String {
        let started = std::time::Instant::now();
        loop {
            let mut screen = self.screen.lock().unwrap();
            if let Some(at) = screen.windows(text.len()).position(|window| window == text.as_bytes()) {
                return String::from_utf8_lossy(screen.drain(..at + text.len()).as_slice()).into();
            }
            assert!(started.elapsed() < PATIENCE, "expected {text:?} on:\n{}", String::from_utf8_lossy(&screen));
            drop(screen);
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    }

    pub fn press(&mut self, keys: &str) {
        (&*self.pty).write_all(keys.as_bytes()).unwrap();
    }

    pub fn exit_code(&mut self) -> Option<i32> {
        eventually("the command to end", || self.process.try_wait().unwrap()).code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
