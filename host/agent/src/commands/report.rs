//! The commands that only look: `/status`, `/tools`, `/context`, and a directive with no words.

use openclaw_api::{Caller, Message};

use super::directive::{level, on_or_off, word};
use super::{Answer, Asked};
use crate::context::BYTES_PER_TOKEN;
use crate::preferences::Preferences;
use crate::toolbox::Entry;
use crate::{Agents, Dispatcher};

/// How far back to look for the latest reply, whose token count is the size of the context.
const RECENT_MESSAGES: u32 = 50;

impl Agents {
    /// What `/status` and `session_status` both say.
    pub(crate) async fn status(&self, caller: &Caller, preferences: &Preferences) -> Answer {
        let (dispatcher, key) = (self.dispatcher(), &caller.session_key);
        let (session, recent) = self.services.store.history(key, Some(RECENT_MESSAGES)).await?;
        let (input, output) = session.map_or((0, 0), |session| (session.input_tokens, session.output_tokens));
        let used = recent.iter().rev().find_map(|message| match message {
            Message::Assistant(reply) => Some(reply.usage.total()),
            _ => None,
        });
        let model = dispatcher.model_as_set(caller, preferences);
        let thinking = model.as_ref().map_or(preferences.thinking, |model| model.thinking);
        let model = match model {
            Ok(model) => format!("{}\nContext: {} of {} tokens", model.name, used.unwrap_or(0), model.context_window),
            Err(problem) => format!("none, because {problem}"),
        };
        let turns =
            self.runs.select(|run| run.session.as_str() == key && run.ending().is_none() && run.place.get().is_some());
        let waiting = turns.iter().filter(|run| !run.has_started()).count();
        let lines = [
            format!("openclaw {}", env!("CARGO_PKG_VERSION")),
            format!("Time: {}", dispatcher.now().strftime("%A %F %T (UTC%:z)")),
            format!("Session: {key}"),
            format!("Model: {model}"),
            format!("Tokens: {input} in, {output} out"),
            format!(
                "Thinking: {}, fast: {}, verbose: {}, reasoning: {}",
                level(thinking),
                on_or_off(preferences.fast),
                word(preferences.verbose.unwrap_or_default()),
                word(preferences.reasoning.unwrap_or_default()),
            ),
            self.exec_in_words(caller),
            dispatcher.queue_in_words(caller, preferences),
            format!(
                "Now: {}, {waiting} waiting, {} subagents at work",
                if self.is_busy(key) { "running" } else { "idle" },
                self.children_at_work(key)
            ),
        ];
        Ok(lines.join("\n"))
    }

    fn exec_in_words(&self, caller: &Caller) -> String {
        let in_force = match self.controls().and_then(|it| it.exec_in_force(self.dispatcher().config(), caller)) {
            Ok(in_force) => in_force,
            Err(problem) => return format!("Exec: refused, because {problem}"),
        };
        let (asked, elevation) = (&caller.exec, if in_force.no_elevation { "off" } else { "allowed" });
        let node = in_force.node.as_ref().map(|node| format!(" node={node}")).unwrap_or_default();
        let (host, security, ask) = (word(in_force.host), word(in_force.security), word(in_force.ask));
        let is_held_back = asked.security > in_force.security || asked.ask.is_some_and(|ask| Some(ask) < in_force.ask);
        let note = if is_held_back { "\nThe config is stricter than this session asks for, and it wins." } else { "" };
        format!("Exec: host={host} security={security} ask={ask}{node}, elevation {elevation}{note}")
    }
}

impl Dispatcher {
    fn queue_in_words(&self, caller: &Caller, preferences: &Preferences) -> String {
        let rules = preferences.queue.or(self.options().queue.rules(caller.channel.as_deref()));
        let (mode, drop) = (word(rules.mode.unwrap_or_default()), word(rules.drop.unwrap_or_default()));
        format!("Queue: {mode} debounce:{}ms cap:{} drop:{drop}", rules.debounce_ms(), rules.cap())
    }
}

impl Asked<'_> {
    pub(super) async fn status(&self) -> Answer {
        self.agents.status(&self.call.caller, &self.preferences).await
    }

    pub(super) fn show_exec(&self) -> String {
        self.agents.exec_in_words(&self.call.caller)
    }

    pub(super) fn show_queue(&self) -> String {
        self.dispatcher.queue_in_words(&self.call.caller, &self.preferences)
    }

    pub(super) fn show_models(&self) -> String {
        let current = self.call.caller.model.as_ref().map_or_else(|| "none".into(), ToString::to_string);
        let lines = self.dispatcher.known_models().into_iter().zip(1..).map(|(known, number)| {
            let alias = known.alias.map(|alias| format!(" ({alias})")).unwrap_or_default();
            format!("\n{number}. {}{alias}{}", known.name, if known.usable { "" } else { ", not set up" })
        });
        format!("Model: {current}{}", lines.collect::<String>())
    }

    pub(super) fn tools(&self) -> String {
        let (tools, is_verbose) = (self.dispatcher.split_tools(&self.call.caller), self.args == "verbose");
        let list = |heading: &str, entries: &[&Entry]| {
            let specs = entries.iter().map(|entry| entry.tool.spec());
            let items: Vec<_> = match is_verbose {
                true => specs.map(|spec| format!("\n{}: {}", spec.name, spec.description)).collect(),
                false => specs.map(|spec| format!(" {}", spec.name)).collect(),
            };
            (!items.is_empty()).then(|| format!("{heading}:{}\n", items.join(if is_verbose { "" } else { "," })))
        };
        let lists = [list("Tools", &tools.direct), list("Behind tool_search", &tools.hidden)];
        lists.into_iter().flatten().collect::<String>() + "To see why one is missing: openclaw tools explain NAME"
    }

    pub(super) async fn context(&self) -> Answer {
        let (caller, messages) = (&self.call.caller, self.conversation().await?.1);
        let tools = self.dispatcher.split_tools(caller);
        let sections = self.dispatcher.prompt_sections(caller).into_iter();
        let label = |name: &str, text: &str| match name {
            "Skills" => format!("{} skills", text.matches("\n- ").count()),
            _ => name.into(),
        };
        let mut parts: Vec<_> = sections.map(|(name, text)| (label(name, &text), text.len())).collect();
        parts.push((format!("{} tools, and {} only named", tools.specs().len(), tools.hidden.len()), tools.bytes()));
        if self.args == "detail" {
            parts.extend(tools.direct.iter().map(|entry| (format!("  {}", entry.tool.spec().name), entry.bytes())));
        }
        parts.push((
            format!("{} messages, before any compaction", messages.len()),
            serde_json::json!(messages).to_string().len(),
        ));
        let lines = parts
            .iter()
            .map(|(name, bytes)| format!("{name}: {bytes} bytes, about {} tokens", bytes / BYTES_PER_TOKEN));
        Ok(lines.collect::<Vec<_>>().join("\n"))
    }
}
