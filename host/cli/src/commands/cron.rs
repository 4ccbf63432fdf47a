//! `openclaw cron`.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use openclaw_automation::{Job, RunRecord, Status, parse_duration};
use serde_json::{Map, Value, json};

use crate::app::load_config;
use crate::link::Link;
use crate::output::{self, Exit};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the jobs of every agent
    List,
    /// Say how many jobs there are, and when the next one runs
    Status,
    /// Add a job
    #[command(alias = "create")]
    Add {
        #[command(flatten)]
        fields: Fields,
        /// The agent that runs it
        #[arg(long)]
        agent: Option<String>,
    },
    /// Change a job
    Edit {
        /// Its id or its name
        id: String,
        #[command(flatten)]
        fields: Fields,
    },
    /// Let a job run again
    Enable { id: String },
    /// Keep a job, but do not run it
    Disable { id: String },
    /// Remove a job
    #[command(alias = "remove")]
    Rm { id: String },
    /// Run a job now, and print its reply
    Run { id: String },
    /// Show a job's latest runs
    Runs { id: String },
}

#[derive(clap::Args)]
struct Fields {
    /// What the agent is told
    #[arg(long, alias = "system-event")]
    message: Option<String>,
    /// Once: a time such as 2030-05-01T09:00, or a delay such as 20m
    #[arg(long, group = "when", value_name = "TIME")]
    at: Option<String>,
    /// At an interval, such as 30m or 1d
    #[arg(long, group = "when", value_name = "DURATION", value_parser = parse_duration)]
    every: Option<Duration>,
    /// By a cron expression of five fields, or six with seconds first
    #[arg(long, group = "when", value_name = "EXPRESSION")]
    cron: Option<String>,
    /// The time zone of --at or --cron, such as Asia/Shanghai
    #[arg(long, requires = "when", conflicts_with = "every")]
    tz: Option<String>,
    /// What to call it, in the list and in place of its id
    #[arg(long)]
    name: Option<String>,
    /// Where it runs: in the main conversation, or in a fresh one each time
    #[arg(long, value_parser = ["main", "isolated"])]
    session: Option<String>,
    /// Pass an isolated run's reply on to the main conversation (the default)
    #[arg(long, conflicts_with = "no_deliver")]
    announce: bool,
    /// Keep an isolated run's reply out of the main conversation
    #[arg(long)]
    no_deliver: bool,
    /// Send the reply on this chat channel instead, or on the `last` that the owner wrote on
    #[arg(long, conflicts_with = "no_deliver")]
    channel: Option<String>,
    /// The chat to send it to. The default is the owner's
    #[arg(long, conflicts_with = "no_deliver", allow_hyphen_values = true, value_name = "TARGET")]
    to: Option<String>,
    /// The channel's account, if not its default one
    #[arg(long, requires = "channel", value_name = "ID")]
    account: Option<String>,
    /// A model in place of the agent's own
    #[arg(long)]
    model: Option<String>,
    /// How long one run may take; an hour by default
    #[arg(long, value_name = "N")]
    timeout_seconds: Option<u32>,
    /// Keep a job that runs once in the list afterwards
    #[arg(long)]
    keep_after_run: bool,
}

impl Fields {
    /// Only what was given.
    fn job(self) -> Value {
        let at = self.at.map(|at| json!({"kind": "at", "at": at, "tz": self.tz}));
        let every = self.every.map(|every| json!({"kind": "every", "everyMs": every.as_millis() as u64}));
        let cron = self.cron.map(|expr| json!({"kind": "cron", "expr": expr, "tz": self.tz}));
        let mode = self.announce.then_some("announce").or(self.no_deliver.then_some("none"));
        let delivery =
            without_nulls(json!({"mode": mode, "channel": self.channel, "to": self.to, "accountId": self.account}));
        without_nulls(json!({
            "name": self.name,
            "schedule": at.or(every).or(cron),
            "payload": without_nulls(json!({"message": self.message, "model": self.model, "timeoutSeconds": self.timeout_seconds})),
            "sessionTarget": self.session,
            "delivery": Some(delivery).filter(|delivery| *delivery != json!({})),
            "deleteAfterRun": self.keep_after_run.then_some(false),
        }))
    }
}

fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields: &mut Map<_, _>| fields.retain(|_, value| !value.is_null()));
    object
}

impl Command {
    fn request(self) -> Result<(&'static str, Value)> {
        Ok(match self {
            Self::List => ("cron.list", json!({})),
            Self::Status => ("cron.status", json!({})),
            Self::Add { fields, agent } => {
                let job = fields.job();
                let is_whole = job["schedule"].is_object() && job["payload"]["message"].is_string();
                ensure!(is_whole, "a job needs --message, and one of --at, --every and --cron");
                ("cron.add", json!({"job": job, "agentId": agent}))
            }
            Self::Edit { id, fields } => ("cron.update", json!({"id": id, "job": fields.job()})),
            Self::Enable { id } => ("cron.update", json!({"id": id, "job": {"enabled": true}})),
            Self::Disable { id } => ("cron.update", json!({"id": id, "job": {"enabled": false}})),
            Self::Rm { id } => ("cron.remove", json!({"id": id})),
            Self::Run { id } => ("cron.run", json!({"id": id})),
            Self::Runs { id } => ("cron.runs", json!({"id": id})),
        })
    }
}

pub fn run(Args { command, json }: Args) -> Result<()> {
    let (method, params) = command.request()?;
    let of_a_job =
        |asked: &Value| method == "cron.run" && asked["runId"].as_str().is_some_and(|id| id.contains(":cron:"));
    let answer = Link::with(&load_config()?, async |link| link.follow((method, params), of_a_job, |_, _| ()).await)?;
    let answer = answer.ok_or(Exit(130))?;
    if json { output::json(&answer) } else { show(method, &answer) }?;
    if let Some(warning) = answer["warning"].as_str().filter(|_| answer["job"].is_object() || method == "cron.status") {
        note!("note: {warning}");
    }
    match answer["run"]["summary"].as_str() {
        Some(error) if answer["run"]["status"] == "error" => bail!("the job failed: {error}"),
        _ => Ok(()),
    }
}

fn show(method: &str, answer: &Value) -> Result<()> {
    let field = |name: &str| answer[name].clone();
    match method {
        "cron.status" => say!("Jobs: {}\nNext run: {}", answer["jobs"], time(answer["nextWakeAtMs"].as_i64())),
        "cron.list" if answer["jobs"] == json!([]) => note!("There are no jobs. Add one with `openclaw cron add`."),
        "cron.list" => show_jobs(serde_json::from_value(field("jobs"))?),
        "cron.runs" => show_runs(serde_json::from_value(field("runs"))?),
        "cron.remove" => note!("Removed."),
        "cron.run" if answer["run"]["status"] == "ok" => {
            say!("{}", answer["run"]["summary"].as_str().unwrap_or_default())
        }
        "cron.run" => {}
        _ => show_jobs(vec![serde_json::from_value(field("job"))?]),
    }
    Ok(())
}

fn show_jobs(jobs: Vec<Job>) {
    let rows = jobs.into_iter().map(|Job { id, agent_id, plan, state }| {
        let next = if plan.enabled { time(state.next_run_at_ms) } else { "disabled".into() };
        let last = state.running.map_or(state.last_run.map_or("-", |run| status(&run)), |_| "running");
        [id, agent_id, plan.schedule.to_string(), next, last.into(), plan.name]
    });
    output::table(["ID", "AGENT", "SCHEDULE", "NEXT", "LAST", "NAME"], rows);
}

fn show_runs(runs: Vec<RunRecord>) {
    let rows = runs.into_iter().map(|run| {
        let seconds = (run.ended_at_ms - run.started.started_at_ms) as f64 / 1000.0;
        let start = run.summary.chars().take(100).collect();
        [time(Some(run.started.started_at_ms)), format!("{seconds:.1} s"), status(&run).into(), start]
    });
    output::table(["STARTED", "TOOK", "STATUS", "RESULT"], rows);
}

fn status(run: &RunRecord) -> &'static str {
    if run.status == Status::Ok { "ok" } else { "failed" }
}

fn time(ms: Option<i64>) -> String {
    let time = ms.and_then(|ms| Timestamp::from_millisecond(ms).ok());
    time.map_or("-".into(), |time| time.to_zoned(TimeZone::system()).strftime("%F %T %Z").to_string())
}
