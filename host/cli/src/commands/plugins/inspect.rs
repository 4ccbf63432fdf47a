//! `openclaw plugins inspect`.

use anyhow::Result;
use openclaw_api::Capability;
use openclaw_api::text::one_line;
use openclaw_gateway::Role;
use openclaw_policy::plugins::Trust;
use openclaw_registry::{Entry, Loadable};
use openclaw_store::{AuditLog, PluginUsage};
use serde_json::{Value, json};

use super::{describe, find};
use crate::app::{load_catalog, load_config};
use crate::link::{block_on, connect};
use crate::output;

#[derive(clap::Args)]
pub struct Args {
    id: String,
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let config = load_config()?;
    let catalog = load_catalog(&config)?;
    let entry = find(&catalog, &args.id)?;
    let usage = AuditLog::new(&config.paths().host()).usage(&entry.id)?;
    let status = block_on(async {
        let Some(mut client) = connect(&config, Role::Script).await? else { return Ok(Value::Null) };
        Ok(client.call("status", json!({})).await?)
    });
    let status = status.unwrap_or_default();
    let running =
        status["plugins"].as_array().and_then(|plugins| plugins.iter().find(|plugin| plugin["id"] == entry.id));

    if args.json {
        let granted = entry.plugin.iter().flat_map(|plugin| &plugin.grants.granted).map(Capability::to_string);
        let unused = Value::from_iter(granted.filter(|grant| !usage.grants_used.contains_key(grant)));
        return output::json(
            &json!({"plugin": describe::entry(entry), "usage": usage, "unusedGrants": unused, "runtime": running}),
        );
    }
    say!("{}: {}, {}\nFrom: {}", entry.id, describe::status(entry), entry.reason(), entry.location);
    entry.passed_over.iter().for_each(|(location, reason)| say!("Also at {location}: {reason}"));
    if let Some(problem) = running.and_then(|plugin| plugin["unhealthy"].as_str()) {
        say!("Unhealthy: {problem}");
    }
    if let Ok(plugin) = &entry.plugin {
        show_offer(entry, plugin);
        show_grants(&entry.id, plugin, &usage);
    }
    show_usage(&usage);
    Ok(())
}

fn show_offer(entry: &Entry, Loadable { candidate, warnings, .. }: &Loadable) {
    let (manifest, described) = (&candidate.manifest, describe::entry(entry));
    say!("Version: {}\nDigest: {}", one_line(&manifest.version), candidate.digest);
    if !manifest.description.is_empty() {
        say!("About: {}", one_line(&manifest.description));
    }
    let lists = [
        ("Tools", "toolNames"),
        ("Hooks", "hookNames"),
        ("Providers", "providerIds"),
        ("Commands", "cliCommands"),
        ("Methods", "gatewayMethods"),
        ("Services", "services"),
    ];
    for (label, field) in lists {
        let names: Vec<&str> = described[field].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        if !names.is_empty() {
            say!("{label}: {}", names.join(", "));
        }
    }
    warnings.iter().for_each(|warning| say!("Warning: {warning}"));
}

fn show_grants(id: &str, Loadable { grants, .. }: &Loadable, usage: &PluginUsage) {
    if grants.trust == Trust::Stranger {
        say!(
            "\nThis is not the code that was trusted as {id}, so it gets none of that plugin's grants, config or storage."
        );
        say!("If you trust it, run: openclaw plugins grant {id}");
    }
    say!(
        "\nIt may use the log and its own storage{}",
        if grants.granted.is_empty() && grants.pending.is_empty() { ", and nothing else." } else { "." }
    );
    let used =
        |grant: &Capability| if usage.grants_used.contains_key(&grant.to_string()) { "used" } else { "never used" };
    let rows = grants
        .granted
        .iter()
        .map(|grant| (grant, used(grant)))
        .chain(grants.pending.iter().map(|grant| (grant, "not granted")));
    let rows: Vec<_> = rows.map(|(grant, state)| [grant.to_string(), state.into(), grant.in_words()]).collect();
    if !rows.is_empty() {
        output::table(["GRANT", "STATE", "LETS IT"], rows);
    }
}

fn show_usage(usage: &PluginUsage) {
    let PluginUsage { calls, errors, refusals, total_micros, slowest_micros, peak_memory_bytes, .. } = *usage;
    say!("\nCalls: {calls}, of which {errors} failed. Refusals: {refusals}");
    if calls > 0 {
        let (mean, slowest) = (total_micros as f64 / calls as f64 / 1000.0, slowest_micros as f64 / 1000.0);
        say!("Latency: {mean:.2} ms on average, {slowest:.2} ms at worst");
        say!("Peak memory: {:.1} MiB", peak_memory_bytes as f64 / f64::from(1 << 20));
    }
}
