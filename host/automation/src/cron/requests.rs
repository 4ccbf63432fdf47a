//! Listing and changing jobs, for the `cron` tool and for the operator's `cron.*` methods alike.

use std::sync::Arc;

use openclaw_api::Caller;
use openclaw_api::text::one_line;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::job::{Delivery, Job, Plan, Saved, State};
use super::store::MAX_JOBS;
use crate::AutomationError::{self, Failed, Invalid};
use crate::time::{now, user_zone};
use crate::{Automation, heartbeat};

const MAX_MESSAGE_BYTES: usize = 32 << 10;
const MAX_NAME_BYTES: usize = 100;
const FIELDS: [&str; 7] = ["name", "enabled", "schedule", "payload", "sessionTarget", "delivery", "deleteAfterRun"];

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
pub enum CronRequest {
    Status,
    List,
    Add {
        job: Map<String, Value>,
    },
    /// `job` holds the fields to change.
    Update {
        id: String,
        job: Map<String, Value>,
    },
    Remove {
        id: String,
    },
    Run {
        id: String,
    },
    Runs {
        id: String,
    },
}

impl Automation {
    /// For the operator, who sees every agent's jobs and waits for a run's end. `caller` sets any job that is added.
    pub async fn manage_jobs(
        self: &Arc<Self>,
        caller: &Caller,
        request: CronRequest,
    ) -> Result<Value, AutomationError> {
        self.answer(caller, None, request).await
    }

    /// With an `agent`, only its jobs exist.
    pub(crate) async fn answer(
        self: &Arc<Self>,
        caller: &Caller,
        agent: Option<&str>,
        request: CronRequest,
    ) -> Result<Value, AutomationError> {
        let mut jobs = self.cron.store.all().await?;
        jobs.retain(|saved| agent.is_none_or(|agent| saved.job.agent_id == agent));
        if agent.is_some() && names_a_chat(&request, &jobs) && !self.agents()?.dispatcher().allows(caller, "message") {
            return Err(Invalid(
                "a job that is delivered to a named chat needs the `message` tool, with no approval".into(),
            ));
        }
        let mut answer = match request {
            CronRequest::Status => {
                let next = jobs.iter().filter_map(|saved| saved.job.due(now())).min();
                json!({"enabled": self.settings().cron.is_enabled(), "jobs": jobs.len(), "nextWakeAtMs": next})
            }
            CronRequest::List => json!({"jobs": jobs.iter().map(|saved| &saved.job).collect::<Vec<_>>()}),
            CronRequest::Add { job } => json!({"job": self.add(caller, home(caller, &jobs), job).await?}),
            CronRequest::Update { id, job } => {
                json!({"job": self.update(agent.map(|_| (caller, home(caller, &jobs))), find(&jobs, &id)?, job).await?})
            }
            CronRequest::Remove { id } => {
                let id = &find(&jobs, &id)?.job.id;
                self.cron.store.remove(id).await?;
                json!({"removed": id})
            }
            CronRequest::Run { id } => {
                let run = self.start(&find(&jobs, &id)?.job.id, true);
                let run = run.ok_or_else(|| Failed(format!("the job {id} is running already")))?;
                // An agent must not wait: the run may be queued behind its own turn.
                let ran = if agent.is_none() { run.await.map_err(|error| Failed(error.to_string()))?? } else { None };
                json!({"started": id, "run": ran})
            }
            CronRequest::Runs { id } => {
                let known = find(&jobs, &id);
                let runs = self.cron.store.runs(known.as_ref().map_or(&id, |saved| &saved.job.id), agent).await?;
                if runs.is_empty() {
                    known?;
                }
                json!({"runs": runs})
            }
        };
        self.cron.changed.notify_one();
        if let Some(warning) = self.why_idle() {
            answer["warning"] = warning.into();
        }
        Ok(answer)
    }

    fn why_idle(&self) -> Option<&'static str> {
        if !self.settings().cron.is_enabled() {
            return Some("no job runs by itself while cron.enabled is false");
        }
        self.serving
            .get()
            .is_none()
            .then_some("jobs run only while a gateway does; start it with `openclaw gateway start`")
    }

    async fn add(&self, caller: &Caller, session: String, fields: Map<String, Value>) -> Result<Job, AutomationError> {
        let plan = self.read_plan(json!({}), fields)?;
        let state = State { next_run_at_ms: plan.schedule.next_after(now()), ..State::default() };
        let id = format!("{:08x}", uuid::Uuid::new_v4().as_fields().0);
        let job = Job { id, agent_id: caller.agent.clone(), plan, state };
        let rights = self.agents()?.save_rights(caller).map_err(Failed)?;
        let saved = Saved { job, session, rights };
        let added = self.cron.store.add(&saved).await?;
        if added { Ok(saved.job) } else { Err(Failed(format!("there are {MAX_JOBS} jobs already; remove some"))) }
    }

    /// The job becomes the `editor`'s, so that nobody can put words into a job that has more rights than they do.
    async fn update(
        &self,
        editor: Option<(&Caller, String)>,
        old: &Saved,
        fields: Map<String, Value>,
    ) -> Result<Job, AutomationError> {
        let replans = fields.contains_key("schedule") || !old.job.plan.enabled;
        let (agents, plan) = (self.agents()?, self.read_plan(json!(old.job.plan), fields)?);
        let owner = editor.map(|(editor, session)| Ok((session, agents.save_rights(editor)?)));
        let owner = owner.transpose().map_err(Failed)?;
        let change = move |saved: &mut Saved| {
            if replans {
                saved.job.state.next_run_at_ms = plan.schedule.next_after(now());
            }
            if let Some(owner) = owner {
                (saved.session, saved.rights) = owner;
            }
            (saved.job.plan, saved.job.state.consecutive_errors) = (plan, 0);
        };
        let updated = self.cron.store.update(&old.job.id, change).await?;
        updated.map(|saved| saved.job).ok_or_else(|| unknown(&old.job.id))
    }

    fn read_plan(&self, mut plan: Value, fields: Map<String, Value>) -> Result<Plan, AutomationError> {
        let has_new_schedule = fields.contains_key("schedule");
        for (name, value) in fields {
            match (name.as_str(), value) {
                ("payload", Value::Object(mut parts)) => {
                    // Skills that were written for OpenClaw name one of these kinds. Both are a message here.
                    parts.retain(|part, kind| part != "kind" || (*kind != "agentTurn" && *kind != "systemEvent"));
                    let text = parts.remove("text");
                    parts.extend(text.map(|text| ("message".into(), text)));
                    parts.into_iter().for_each(|(part, new)| plan["payload"][part] = new)
                }
                (name, value) if FIELDS.contains(&name) => plan[name] = value,
                _ => return Err(Invalid(format!("a job has no {name}; its fields are {}", FIELDS.join(", ")))),
            }
        }
        let mut plan: Plan = serde_json::from_value(plan).map_err(|error| Invalid(format!("bad job: {error}")))?;
        let (dispatcher, message) = (self.agents()?.dispatcher(), plan.payload.message.trim());
        if message.is_empty() || message.len() > MAX_MESSAGE_BYTES {
            return Err(Invalid(format!("a job's message must be 1 to {MAX_MESSAGE_BYTES} bytes")));
        }
        let name = one_line(if plan.name.trim().is_empty() { message } else { plan.name.trim() });
        plan.name = name[..name.floor_char_boundary(MAX_NAME_BYTES)].into();
        if let Some(model) = &mut plan.payload.model {
            *model = dispatcher.parse_model(model).map_err(|error| Invalid(error.to_string()))?.to_string();
        }
        if has_new_schedule {
            plan.schedule = plan.schedule.settle(now(), user_zone(dispatcher.config())).map_err(Invalid)?;
        }
        Ok(plan)
    }
}

/// Whether the request puts words into a job that is delivered to a chat of its own.
fn names_a_chat(request: &CronRequest, jobs: &[Saved]) -> bool {
    let (job, old) = match request {
        CronRequest::Add { job } => (job, None),
        CronRequest::Update { id, job } => (job, find(jobs, id).ok().map(|old| old.job.plan.delivery.clone())),
        _ => return false,
    };
    let delivery = job.get("delivery").and_then(|new| Delivery::deserialize(new).ok()).or(old);
    delivery.is_some_and(|delivery| delivery.chat().is_some())
}

/// The conversation that the caller's jobs belong to. Nobody reads a heartbeat's own, or an isolated run's.
fn home(caller: &Caller, jobs: &[Saved]) -> String {
    let is_in = |name: &str| caller.session_key == format!("agent:{}:{name}", caller.agent);
    match jobs.iter().find(|saved| is_in(&saved.job.own_session())) {
        Some(running) => running.session.clone(),
        None if is_in(heartbeat::SESSION) => format!("agent:{}:main", caller.agent),
        None => caller.session_key.clone(),
    }
}

/// By id, or by a name that only one job has.
fn find<'a>(jobs: &'a [Saved], id: &str) -> Result<&'a Saved, AutomationError> {
    let named: Vec<&Saved> = jobs.iter().filter(|saved| saved.job.plan.name == id).collect();
    let by_name = if let [only] = named[..] { Some(only) } else { None };
    jobs.iter().find(|saved| saved.job.id == id).or(by_name).ok_or_else(|| unknown(id))
}

fn unknown(id: &str) -> AutomationError {
    Invalid(format!("{id} is not the id of a job, nor the name of just one; list the jobs to see them"))
}
