//! Slash commands and directives.
//!
//! [`read`] looks at a message before it is queued, and only if it is an authorised sender's own. A command becomes an
//! [`Invocation`], which runs at once, beside any turn, and leaves nothing in the transcript. [`Directive`]s hold for
//! one message when they are inside it, and for the session when they are all of it. `table` lists both kinds, and
//! parsing, help and menus all read it.

mod directive;
mod export;
mod menu;
mod parse;
mod report;
mod session;
mod settings;
mod subagents;
mod table;

use std::sync::Arc;

use openclaw_api::text::first_word;
use openclaw_api::{Approval, Call, Content};

pub use self::directive::Directive;
pub use self::menu::Menu;
pub use self::settings::CommandSettings;
use self::table::{Command, Kind};
use crate::preferences::Preferences;
use crate::queue::{QueueMode, QueueRules};
use crate::rights::Footing;
use crate::runs::Job;
use crate::{Agents, Dispatcher, EventKind, Outcome, SessionKey, Turn, TurnError};

/// What a message turned out to be. The default is plain words.
#[derive(Default)]
pub struct Reading {
    pub command: Option<Invocation>,
    pub inline: Vec<Directive>,
}

pub enum Invocation {
    Builtin {
        command: &'static Command,
        args: String,
    },
    Plugin {
        plugin: String,
        name: String,
        args: String,
    },
    /// Directives with nothing beside them.
    Settings(Vec<Directive>),
    /// The id of a question that waits for the sender, and their answer.
    Answer(String, String),
}

/// What a command works with.
pub struct Asked<'a> {
    agents: &'a Arc<Agents>,
    job: &'a Job,
    dispatcher: Arc<Dispatcher>,
    call: Call,
    preferences: Preferences,
    args: &'a str,
}

/// The reply.
type Answer = Result<String, TurnError>;

impl Reading {
    /// Plain words that wait in this way.
    pub fn queued(mode: QueueMode) -> Self {
        let rules = QueueRules { mode: Some(mode), ..QueueRules::default() };
        Self { command: None, inline: vec![Directive::Queue(Some(rules))] }
    }
}

/// Takes any directives out of the turn's message. Fails on a command that is misspelt, turned off or not the sender's.
pub fn read(dispatcher: &Dispatcher, turn: &mut Turn) -> Result<Reading, TurnError> {
    let command = |invocation| Ok(Reading { command: Some(invocation), inline: Vec::new() });
    if let Some((id, text)) = dispatcher.services().approvals.answered_by(turn) {
        return command(Invocation::Answer(id, text));
    }
    let settings = &dispatcher.options().commands;
    let text = match turn.message.first() {
        Some(Content::Text { text }) if settings.reads(turn) => text,
        _ => return Ok(Reading::default()),
    };
    let permit = |command: &Command| settings.permit(command, turn);
    if let Some((name, args)) = parse::command(text, settings.bash) {
        match table::find(name) {
            Some(found) if matches!(found.kind, Kind::Action(_)) || parse::is_query(args) => {
                permit(found).map_err(refusal)?;
                return command(Invocation::Builtin { command: found, args: args.into() });
            }
            Some(_) => {}
            None => {
                if let Some((plugin, spec)) =
                    dispatcher.plugin_commands().find(|(_, it)| it.name.eq_ignore_ascii_case(name))
                {
                    return command(Invocation::Plugin {
                        plugin: plugin.into(),
                        name: spec.name.clone(),
                        args: args.into(),
                    });
                }
            }
        }
    }
    let (inline, rest) = parse::directives(text, |command, words| {
        permit(command)?;
        command.parse(dispatcher, words)
    })
    .map_err(refusal)?;
    match (inline.is_empty(), rest.is_empty() && turn.message.len() == 1) {
        (true, _) => {}
        (false, true) => return command(Invocation::Settings(inline)),
        (false, false) => drop(turn.message.splice(..1, (!rest.is_empty()).then(|| Content::text(rest)))),
    }
    Ok(Reading { command: None, inline })
}

impl Invocation {
    pub async fn run(self, agents: &Arc<Agents>, job: &Job) -> Result<Outcome, TurnError> {
        let dispatcher = agents.dispatcher();
        let Footing { caller, preferences, .. } = agents.footing(&dispatcher, job).await?;
        let asked = Asked { agents, job, call: dispatcher.context(caller), dispatcher, preferences, args: "" };
        let (speech, caller) = (asked.dispatcher.parts.slots.speech.clone(), asked.call.caller.clone());
        let answer = async {
            match &self {
                Self::Builtin { command, args } => command.run(&Asked { args, ..asked }).await,
                Self::Plugin { plugin, name, args } => asked.of_plugin(plugin, name, args).await,
                Self::Settings(directives) => asked.keep(directives).await,
                Self::Answer(id, text) => asked.answer(id, text),
            }
        };
        let (mut text, dispatcher) = (job.run.unless_aborted(answer).await??, agents.dispatcher());
        dispatcher.redactor().in_place(&mut text);
        acknowledge(agents, job);
        agents.runs.emit(job, EventKind::Text(&text));
        let media = speech.map(|speech| speech.made_files(&caller)).unwrap_or_default();
        let outcome = Outcome { media, ..Outcome::ours(text) };
        if !outcome.media.is_empty() {
            agents.runs.emit(job, EventKind::Note(&outcome.media_lines()));
        }
        Ok(outcome)
    }
}

impl Asked<'_> {
    fn session(&self) -> &SessionKey {
        &self.job.run.session
    }

    /// Tells the sender that the command was taken. A quick one does that by answering, once it has had its effect.
    fn takes_a_while(&self) {
        acknowledge(self.agents, self.job);
    }

    fn answer(&self, id: &str, text: &str) -> Answer {
        let by = self.job.turn.sender.id.as_deref().unwrap_or_default();
        let taken = self.agents.services.approvals.respond(id, Approval::AllowOnce, Some(text.into()), by);
        taken.map(|()| "Taken as your answer.".into()).map_err(|_| refusal("that question is no longer open"))
    }

    async fn of_plugin(&self, plugin: &str, name: &str, args: &str) -> Answer {
        self.takes_a_while();
        let plugin =
            self.dispatcher.extension(plugin).ok_or_else(|| refusal(format!("{plugin} is no longer loaded")))?;
        plugin
            .run_slash_command(&self.call, name, args)
            .await
            .map_err(|error| refusal(self.dispatcher.clean(error.to_string())))
    }

    async fn tts(&self) -> Answer {
        let speech = self.dispatcher.parts.slots.speech.as_ref().ok_or_else(|| refusal("this host has no speech"))?;
        if first_word(self.args).0.eq_ignore_ascii_case("audio") {
            self.takes_a_while();
        }
        speech.command(&self.call, self.args).await.map_err(|problem| refusal(self.dispatcher.clean(problem)))
    }

    async fn administer(&self, command: &'static str) -> Answer {
        let answer = self.agents.controls().map_err(refusal)?.administer(command, self.args.into()).await;
        answer.map_err(|problem| refusal(self.dispatcher.clean(problem)))
    }
}

fn acknowledge(agents: &Agents, job: &Job) {
    if !job.run.has_started() {
        job.run.mark_stored();
        agents.runs.emit(job, EventKind::Started);
    }
}

fn refusal(problem: impl ToString) -> TurnError {
    TurnError::BadRequest(problem.to_string())
}
