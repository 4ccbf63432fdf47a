//! Runs work on a database in order, away from the async threads.
//!
//! Jobs that are waiting at the same moment share one transaction, and so one wait for the disk. None is answered before
//! the commit, and one given to [`Database::transact`] is undone by itself if it fails.

use std::path::{Path, PathBuf};
use std::sync::{OnceLock, mpsc};

use rusqlite::Connection;
use tokio::sync::oneshot;

use crate::database::{StoreError, open};

/// Keeps short the time for which another process cannot write.
const JOBS_PER_COMMIT: usize = 64;

/// One connection on one thread. A job that was handed over runs, in order, even if its caller is cancelled.
pub struct Database {
    file: PathBuf,
    migrations: &'static [&'static str],
    jobs: OnceLock<mpsc::Sender<Job>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Statements,
    Transaction,
    Redoable,
}

struct Job {
    kind: Kind,
    work: Work,
}

type Work = Box<dyn FnOnce(Result<&mut Connection, StoreError>) -> Answer + Send>;
/// Gives a job's result to its caller, once it is known whether the work was saved.
type Answer = Box<dyn FnOnce(Result<(), StoreError>)>;

impl Database {
    pub fn new(file: PathBuf, migrations: &'static [&'static str]) -> Self {
        Self { file, migrations, jobs: OnceLock::new() }
    }

    /// Hands `work` over at once, before the future is first polled. It may find a transaction open.
    pub fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> impl Future<Output = Result<T, StoreError>> {
        self.submit(Kind::Statements, work)
    }

    /// Like [`Self::run`], but all of `work` is saved or none of it is.
    pub fn transact<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> impl Future<Output = Result<T, StoreError>> {
        self.transact_redoable(false, work)
    }

    /// A write `is_redoable` if a restart would make it again from something that is on disk already. It then outlasts
    /// the process at once, but a loss of power only after the next ordinary write.
    pub fn transact_redoable<T: Send + 'static>(
        &self,
        is_redoable: bool,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> impl Future<Output = Result<T, StoreError>> {
        self.submit(if is_redoable { Kind::Redoable } else { Kind::Transaction }, |db| {
            let savepoint = db.savepoint()?;
            let result = work(&savepoint)?;
            savepoint.commit().map(|()| result)
        })
    }

    pub fn exists(&self) -> bool {
        self.file.exists()
    }

    fn submit<T: Send + 'static>(
        &self,
        kind: Kind,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> impl Future<Output = Result<T, StoreError>> {
        let (done, outcome) = oneshot::channel();
        let work: Work = Box::new(move |connection| {
            let result = connection.map(work);
            Box::new(move |saved| drop(done.send((result, saved))))
        });
        // If the thread is gone the job is dropped, and `outcome` says so.
        let _ = self.jobs.get_or_init(|| self.start()).send(Job { kind, work });
        async {
            let (result, saved) = outcome.await.map_err(|_| StoreError::new(&self.file, "its thread has stopped"))?;
            let value = result?.map_err(|error| StoreError::sqlite(&self.file, error))?;
            saved.map(|()| value)
        }
    }

    fn start(&self) -> mpsc::Sender<Job> {
        let ((sender, jobs), file, migrations) = (mpsc::channel::<Job>(), self.file.clone(), self.migrations);
        let _ = std::thread::Builder::new().name("database".into()).spawn(move || {
            let mut connection = open(&file, migrations);
            while let Ok(first) = jobs.recv() {
                let group: Vec<Job> = [first].into_iter().chain(jobs.try_iter()).take(JOBS_PER_COMMIT).collect();
                connection = connection.or_else(|_| open(&file, migrations));
                match &mut connection {
                    Ok(db) if group.iter().any(|job| job.kind != Kind::Statements) => commit_together(db, &file, group),
                    other => {
                        group.into_iter().for_each(|job| (job.work)(other.as_mut().map_err(|e| e.clone()))(Ok(())))
                    }
                }
            }
        });
        sender
    }
}

fn commit_together(db: &mut Connection, file: &Path, group: Vec<Job>) {
    let execute = |db: &Connection, sql| db.execute_batch(sql).map_err(|error| StoreError::sqlite(file, error));
    let is_redoable = group.iter().all(|job| job.kind == Kind::Redoable);
    let begun =
        execute(db, if is_redoable { "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE" } else { "BEGIN IMMEDIATE" });
    // SQLite gives up the whole transaction on some errors, such as a full disk.
    let still_open = |db: &Connection| match &begun {
        Ok(()) if db.is_autocommit() => {
            Err(StoreError::new(file, "a write failed; check that its disk has free space"))
        }
        _ => begun.clone(),
    };
    let answers: Vec<Answer> = group.into_iter().map(|job| (job.work)(still_open(db).map(|()| &mut *db))).collect();
    let mut saved = still_open(db).and_then(|()| execute(db, "COMMIT"));
    if !db.is_autocommit() {
        saved = saved.and(execute(db, "ROLLBACK"));
    }
    if is_redoable {
        saved = saved.and(execute(db, "PRAGMA synchronous = FULL"));
    }
    answers.into_iter().for_each(|answer| answer(saved.clone()));
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Runs the statements as one group, each after an insert of its own place. Returns who succeeded, and the rows.
    async fn group(statements: [&'static str; 3]) -> (Vec<bool>, String) {
        let folder = tempfile::tempdir().unwrap();
        let database = Database::new(folder.path().join("db"), &["CREATE TABLE t (n INTEGER PRIMARY KEY)"]);
        let ((entered, is_busy), (release, held)) = (mpsc::channel(), mpsc::channel::<()>());
        let _busy = database.run(move |_| Ok((entered.send(()), held.recv())));
        is_busy.recv().unwrap();
        let job =
            |(n, sql)| database.transact(move |db| db.execute_batch(&format!("INSERT INTO t VALUES ({n}); {sql}")));
        let jobs: Vec<_> = statements.into_iter().enumerate().map(job).collect();
        drop(release);
        let mut succeeded = Vec::new();
        for job in jobs {
            succeeded.push(job.await.is_ok());
        }
        let rows = database.run(|db| db.query_row("SELECT json_group_array(n) FROM t", [], |row| row.get(0)));
        (succeeded, rows.await.unwrap())
    }

    #[tokio::test]
    async fn a_job_that_fails_is_undone_and_those_beside_it_are_saved() {
        assert_eq!(group(["", "INSERT INTO t VALUES (0)", ""]).await, (vec![true, false, true], "[0,2]".into()));
    }

    #[tokio::test]
    async fn no_job_is_acknowledged_when_the_shared_transaction_is_lost() {
        assert_eq!(group(["", "INSERT OR ROLLBACK INTO t VALUES (0)", ""]).await, (vec![false; 3], "[]".into()));
    }
}
