//! `openclaw models`.

use std::sync::Arc;

use anyhow::{Context, Result};
use openclaw_agent::{Dispatcher, KnownModel};
use openclaw_api::ModelRef;
use openclaw_config::{Change, Config, Key};
use serde_json::{Value, json};

use super::config::edit;
use crate::app::{App, choose_agent, load_config};
use crate::output::{self, Exit, cell};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// The agent, if not the default one
    #[arg(long, global = true)]
    agent: Option<String>,
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the models that the config names, and those that your keys make usable
    List {
        /// Also list the default model of each provider that has no key yet
        #[arg(long)]
        all: bool,
    },
    /// Choose the model, keeping any fallbacks
    Set {
        /// provider/model, an alias, or a number from the list
        model: String,
    },
    /// Show the model in use and its fallbacks, without asking any. Fails if a turn could not start
    Status,
}

pub fn run(args: Args) -> Result<()> {
    let dispatcher = load_dispatcher()?;
    let config = dispatcher.config();
    let agent = choose_agent(config, args.agent.as_deref())?;
    match args.command.unwrap_or(Command::Status) {
        Command::List { all } => list(&dispatcher, agent, all, args.json),
        Command::Set { model } => set(&dispatcher, args.agent.is_some().then_some(agent), &model, args.json),
        Command::Status => status(&dispatcher, agent, args.json),
    }
}

pub fn load_dispatcher() -> Result<Arc<Dispatcher>> {
    let config = load_config()?;
    Ok(App::new(&config).wire(&config)?.dispatcher)
}

/// Sets the model of `agent`, or else whichever setting the default agent goes by.
pub fn save_model(dispatcher: &Dispatcher, agent: Option<&str>, model: &ModelRef) -> Result<()> {
    let config = dispatcher.config();
    let own = Config::agent_key(agent.unwrap_or(config.default_agent())).join("model");
    let has_own = config.get(&own).is_some_and(|choice| choice.is_string() || choice["primary"].is_string());
    let key = if agent.is_some() || has_own { own } else { Key::from("agents.defaults.model") };
    let key = if config.get(&key).is_some_and(Value::is_string) { key } else { key.join("primary") };
    edit(&key, |_| Change::Set(model.to_string().into()))
}

fn list(dispatcher: &Dispatcher, agent: &str, all: bool, json: bool) -> Result<()> {
    let mut models = dispatcher.known_models();
    let numbered = models.len();
    for preset in dispatcher.presets().into_iter().filter(|_| all) {
        let name = ModelRef { provider: preset.id.clone(), model: preset.default_model.clone() };
        if models.iter().all(|known| known.name != name) {
            models.push(KnownModel { usable: dispatcher.model_for(agent, name.clone()).is_ok(), alias: None, name });
        }
    }
    let (default, fallbacks) = (dispatcher.model_of(agent).ok(), dispatcher.fallbacks(agent));
    let entries = models.iter().map(|known| {
        let mut entry = describe(dispatcher, agent, &known.name);
        let is_default = Some(&known.name) == default.as_ref();
        let role = is_default.then_some("default").or(fallbacks.contains(&known.name).then_some("fallback"));
        (entry["alias"], entry["role"]) = (json!(known.alias), json!(role));
        entry
    });
    if json {
        return output::json(&json!({"models": entries.collect::<Vec<_>>()}));
    }
    if models.is_empty() {
        note!("No model is set up. Run `openclaw onboard`, or add --all to see which providers need only a key.");
        return Ok(());
    }
    let rows = entries.enumerate().map(|(at, entry)| {
        let number = if at < numbered { (at + 1).to_string() } else { String::new() };
        let [model, alias, role, context] = ["model", "alias", "role", "contextWindow"].map(|name| cell(&entry[name]));
        let problem = entry["problem"].as_str().and_then(|problem| problem.lines().next());
        [number, model, alias, role, context, problem.unwrap_or("ready").into()]
    });
    output::table(["#", "MODEL", "ALIAS", "ROLE", "CONTEXT", "STATE"], rows);
    Ok(())
}

fn set(dispatcher: &Dispatcher, agent: Option<&str>, wanted: &str, json: bool) -> Result<()> {
    let model = match wanted.parse::<usize>() {
        Ok(number) => {
            let known = number.checked_sub(1).and_then(|at| dispatcher.known_models().into_iter().nth(at));
            known.with_context(|| format!("there is no model {number}; see `openclaw models list`"))?.name
        }
        Err(_) => dispatcher.parse_model(wanted)?,
    };
    save_model(dispatcher, agent, &model)?;
    // Only now, since naming a model can turn its plugin on.
    let entry = describe(&*load_dispatcher()?, agent.unwrap_or(dispatcher.config().default_agent()), &model);
    if json {
        return output::json(&entry);
    }
    say!("The model is now {model}");
    entry["problem"].as_str().inspect(|problem| note!("warning: {problem}"));
    Ok(())
}

fn status(dispatcher: &Dispatcher, agent: &str, json: bool) -> Result<()> {
    let model = dispatcher.model_of(agent)?;
    let mut status = describe(dispatcher, agent, &model);
    let fallbacks = dispatcher.fallbacks(agent).into_iter().filter(|name| *name != model);
    let fallbacks: Vec<Value> = fallbacks.map(|name| describe(dispatcher, agent, &name)).collect();
    if json {
        (status["agent"], status["fallbacks"]) = (agent.into(), fallbacks.into());
        output::json(&status)?;
    } else {
        show_status(&status, &fallbacks);
    }
    if status["usable"] == true { Ok(()) } else { Err(Exit(1).into()) }
}

fn show_status(status: &Value, fallbacks: &[Value]) {
    for (label, name) in [
        ("Model", "model"),
        ("Problem", "problem"),
        ("API", "api"),
        ("Server", "server"),
        ("Has a key", "hasKey"),
        ("Context", "contextWindow"),
        ("Images", "images"),
        ("Thinking", "thinking"),
        ("Fast", "fast"),
    ] {
        if !status[name].is_null() {
            say!("{label:10} {}", cell(&status[name]));
        }
    }
    for fallback in fallbacks {
        let state = if fallback["usable"] == true { "" } else { " (not usable; see `openclaw models list`)" };
        say!("{:10} {}{state}", "Fallback", cell(&fallback["model"]));
    }
}

/// It names only the origin of the server, since the rest of a URL can hold a secret.
fn describe(dispatcher: &Dispatcher, agent: &str, name: &ModelRef) -> Value {
    match dispatcher.model_for(agent, name.clone()) {
        Err(problem) => json!({"model": name.to_string(), "usable": false, "problem": problem.to_string()}),
        Ok(model) => json!({
            "model": name.to_string(),
            "usable": true,
            "api": model.provider.spec().api,
            "server": model.server.base_url.origin().ascii_serialization(),
            "hasKey": model.server.key.is_some(),
            "contextWindow": model.context_window,
            "images": model.sees_images,
            "thinking": model.thinking.filter(|_| model.can_think),
            "fast": model.fast,
        }),
    }
}
