//! Every built-in command and directive.

use futures_util::future::BoxFuture;

use super::directive::{self, Parsed};
use super::{Answer, Asked};
use crate::Dispatcher;

pub struct Command {
    /// Its name, and then its aliases.
    pub names: &'static [&'static str],
    pub usage: &'static str,
    pub summary: &'static str,
    pub access: Access,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Any sender who is authorised for commands.
    Anyone,
    Owner,
    /// The owner, on a connection that may answer approvals.
    Approver,
    /// The owner, on a connection that may administer, once `commands.NAME` is true.
    Admin,
}

type Action = for<'a> fn(&'a Asked<'a>) -> BoxFuture<'a, Answer>;
type Parse = fn(&Dispatcher, &[&str]) -> Parsed;
type Show = fn(&Asked<'_>) -> String;

pub enum Kind {
    Action(Action),
    /// How to read its words, and how to show its setting when it has none.
    Directive(Parse, Show),
}

const fn action(names: &'static [&'static str], usage: &'static str, summary: &'static str, run: Action) -> Command {
    Command { names, usage, summary, access: Access::Anyone, kind: Kind::Action(run) }
}

const fn directive(
    names: &'static [&'static str],
    usage: &'static str,
    summary: &'static str,
    parse: Parse,
    show: Show,
) -> Command {
    Command { names, usage, summary, access: Access::Anyone, kind: Kind::Directive(parse, show) }
}

#[rustfmt::skip]
pub static TABLE: &[Command] = &[
    action(&["help", "commands"], "", "List the commands", |it| Box::pin(async move { Ok(it.help()) })),
    action(&["status"], "", "Show the model, the context and the settings", |it| Box::pin(it.status())),
    action(&["new", "reset"], "[MODEL]", "Start a new session", |it| Box::pin(it.start_afresh())),
    action(&["stop"], "", "Stop the turn, the queue, the subagents and the processes", |it| Box::pin(it.stop())),
    action(&["btw"], "QUESTION", "Ask on the side, leaving no trace", |it| Box::pin(it.by_the_way())),
    action(&["compact"], "[INSTRUCTIONS]", "Summarise the older messages", |it| Box::pin(it.compact())),
    action(&["tools"], "[verbose]", "List the tools that the agent can call", |it| Box::pin(async move { Ok(it.tools()) })),
    action(&["context"], "[list]", "Show what each request is made of", |it| Box::pin(it.context())),
    action(&["usage"], "[off|tokens|full]", "Show token counts, now or after each reply", |it| Box::pin(it.usage())),
    action(&["tts"], "status|always|inbound|tagged|off|provider|limit|summary|audio", "Have replies read aloud", |it| Box::pin(it.tts())),
    action(&["subagents"], "list|spawn|kill|log|info|send|steer", "Manage the subagents", |it| Box::pin(it.subagents()))
        .only(Access::Owner),
    action(&["export-session", "export"], "[FILE]", "Save the session as HTML", |it| Box::pin(it.export()))
        .only(Access::Owner),
    action(&["approve"], "[ID allow-once|allow-always|deny]", "Answer a request for approval", |it| {
        Box::pin(async move { it.approve() })
    })
    .only(Access::Approver),
    action(&["bash"], "COMMAND", "Run a command under exec's rules; also written ! COMMAND", |it| Box::pin(it.shell()))
        .only(Access::Admin),
    action(&["config"], "show|get|set|unset [KEY[=VALUE]]", "Read or change the config file", |it| {
        Box::pin(it.administer("config"))
    })
    .only(Access::Admin),
    action(&["plugins", "plugin"], "list|show|enable|disable [ID]", "Manage plugins", |it| Box::pin(it.administer("plugins")))
        .only(Access::Admin),
    action(&["debug"], "show|set|unset|reset [KEY[=VALUE]]", "Override the config until the gateway stops", |it| {
        Box::pin(it.administer("debug"))
    })
    .only(Access::Admin),

    directive(&["model", "models"], "NAME|ALIAS|NUMBER", "Choose the model", directive::model, |it| it.show_models()),
    directive(&["think", "t", "thinking"], "off|minimal|low|medium|high|xhigh|adaptive", "Set how hard the model thinks",
        directive::think, |it| format!("Thinking level: {}.", directive::level(it.preferences.thinking))),
    directive(&["fast"], "on|off", "Use the provider's faster, dearer service",
        directive::fast, |it| format!("Fast mode: {}.", directive::on_or_off(it.preferences.fast))),
    directive(&["verbose", "v"], "off|on|full", "Show tool calls, or their results too",
        directive::verbose, |it| format!("Verbose: {}.", directive::word(it.preferences.verbose.unwrap_or_default()))),
    directive(&["reasoning", "reason"], "off|on|stream", "Show the model's thinking",
        directive::reasoning, |it| format!("Reasoning: {}.", directive::word(it.preferences.reasoning.unwrap_or_default()))),
    directive(&["queue"], "[followup|collect|steer|interrupt] [debounce:2s] [cap:25] [drop:new|old|summarize]",
        "Set what a message does during a turn", directive::queue, |it| it.show_queue()),
    directive(&["elevated", "elev"], "on|off|ask|full", "Run commands on the host, if the config permits",
        directive::elevated, |it| it.show_exec()).only(Access::Owner),
    directive(&["exec"], "[host=…] [security=…] [ask=…] [node=…]", "Set where commands run, within the config",
        directive::exec, |it| it.show_exec()).only(Access::Owner),
];

pub fn find(name: &str) -> Option<&'static Command> {
    // Menus allow no hyphen, so they write an underscore.
    let is_same = |own: &&str| own.len() == name.len() && own.eq_ignore_ascii_case(&name.replace('_', "-"));
    TABLE.iter().find(|command| command.names.iter().any(is_same))
}

impl Command {
    const fn only(self, access: Access) -> Self {
        Self { access, ..self }
    }

    pub fn name(&self) -> &'static str {
        self.names[0]
    }

    pub fn synopsis(&self) -> String {
        format!("/{} {}", self.name(), self.usage).trim_end().into()
    }

    pub(super) async fn run(&self, asked: &Asked<'_>) -> Answer {
        match self.kind {
            Kind::Action(action) => action(asked).await,
            Kind::Directive(_, show) => Ok(format!("{}\nTo change it: {}, or default", show(asked), self.synopsis())),
        }
    }

    pub(super) fn parse(&self, dispatcher: &Dispatcher, words: &[&str]) -> Parsed {
        let parsed = match self.kind {
            Kind::Directive(parse, _) if !words.is_empty() => parse(dispatcher, words),
            _ => Err("a setting must follow".into()),
        };
        parsed.map_err(|problem| format!("{problem}. Write it as {}", self.synopsis()))
    }
}
