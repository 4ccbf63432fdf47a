//! Wires a config into a running host, and does so again on each reload.

use std::sync::Arc;

use anyhow::Result;
use openclaw_agent::{Agents, Dispatcher, Parts, Services};
use openclaw_api::{Digest, Extension, Hook, HookSpec, PluginSetup};
use openclaw_automation::Automation;
use openclaw_config::{Config, ConfigError, Schema};
use openclaw_exec::{Exec, SandboxModes};
use openclaw_gateway::Gateway;
use openclaw_mcp::{Clients, Servers};
use openclaw_net::{Egress, NetSettings};
use openclaw_policy::plugins::PluginPolicy;
use openclaw_policy::tools::ToolPolicy;
use openclaw_registry::{Bundled, Catalog};
use openclaw_runtime::{BrokenGuard, Plugin, Runtime};
use openclaw_skills::Library;
use openclaw_store::{AuditLog, Store};
use openclaw_web::Web;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::commands::gateway::methods;
use crate::controls::{AppControls, Overrides};

static BUNDLED: &[Bundled] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

/// Every setting that some crate reads.
pub fn schema() -> Schema {
    let mut schema = Schema::default();
    let sections = [
        openclaw_agent::describe,
        openclaw_agent::Slots::describe,
        openclaw_automation::describe,
        openclaw_exec::describe,
        openclaw_files::describe,
        openclaw_gateway::describe,
        openclaw_mcp::describe,
        openclaw_media::describe,
        openclaw_net::describe,
        openclaw_policy::plugins::describe,
        openclaw_policy::tools::describe,
        openclaw_skills::describe,
        openclaw_sources::describe,
        openclaw_web::describe,
    ];
    sections.into_iter().for_each(|describe| describe(&mut schema));
    schema
}

/// The user's config, unless it has a restriction that would not be applied as meant.
pub fn load_config() -> Result<Arc<Config>> {
    Overrides::default().load_config()
}

pub fn load_catalog(config: &Config) -> Result<Catalog> {
    Ok(Catalog::load(config, PluginPolicy::load(config)?, BUNDLED)?)
}

pub fn load_skills(config: &Arc<Config>, catalog: &Catalog) -> Result<Arc<Library>> {
    Ok(Library::new(config, catalog.skill_folders(config))?)
}

/// What lasts as long as the process. Making one starts nothing, and writes nothing.
pub struct App {
    pub runtime: Runtime,
    pub exec: Arc<Exec>,
    pub automation: Arc<Automation>,
    pub audit: AuditLog,
    pub overrides: Overrides,
    pub problems: crate::watch::Problems,
    pub mcp: Clients,
    /// Tells its subscribers of each reload that worked.
    pub reloads: watch::Sender<()>,
    services: Arc<Services>,
    /// The gateway, once there is one, and the wiring that it runs on. The lock also keeps reloads in order.
    live: Mutex<Option<(Arc<Gateway>, Arc<Wiring>)>>,
}

/// What one config gives.
pub struct Wiring {
    pub dispatcher: Arc<Dispatcher>,
    pub catalog: Catalog,
    pub plugins: Vec<Plugin>,
    pub skills: Arc<Library>,
    pub egress: Egress,
    pub mcp: Servers,
    net: NetSettings,
}

impl App {
    pub fn new(config: &Config) -> Arc<Self> {
        let (paths, audit) = (config.paths(), AuditLog::new(&config.paths().host()));
        let runtime = Runtime::new(paths.cache().into(), Arc::new(audit.clone()));
        let services = Services::new(Store::new(&paths.host()), Arc::new(audit.clone()));
        let (mcp, reloads) = (Clients::default(), watch::Sender::new(()));
        Arc::new(Self {
            mcp,
            reloads,
            runtime,
            exec: Exec::new(),
            automation: Automation::new(paths),
            audit,
            services,
            problems: Default::default(),
            overrides: Overrides::default(),
            live: Mutex::default(),
        })
    }

    /// Reads every section, for looking at. To run anything, use [`Self::gateway`].
    pub fn wire(&self, config: &Arc<Config>) -> Result<Wiring> {
        self.assemble(config, load_catalog(config)?, None)
    }

    /// Puts `config` to work behind a gateway, which is not listening yet.
    pub fn gateway(
        self: &Arc<Self>,
        config: &Arc<Config>,
        settings: openclaw_gateway::Settings,
    ) -> Result<Arc<Gateway>> {
        let wiring = self.activate(config, None)?;
        crate::mcp::follow_lists(self);
        let gateway = Gateway::new(
            Agents::new(wiring.dispatcher.clone()),
            settings,
            methods::all(self)
                .into_iter()
                .chain(crate::mcp::methods(self))
                .chain(crate::automation::methods(self))
                .collect(),
        );
        gateway.agents().control_with(AppControls(Arc::downgrade(self)));
        self.automation.attach(gateway.agents(), Arc::new(AppControls(Arc::downgrade(self))));
        *self.live.lock() = Some((gateway.clone(), wiring));
        Ok(gateway)
    }

    /// What the gateway runs on now.
    pub fn wiring(&self) -> Option<Arc<Wiring>> {
        self.live.lock().as_ref().map(|(_, wiring)| wiring.clone())
    }

    /// Reads the config and the plugins again. If that fails, the gateway goes on as it was.
    pub fn reload(&self) -> Result<()> {
        let Some((gateway, old)) = &mut *self.live.lock() else { return Ok(()) };
        let result = self.overrides.load_config().and_then(|config| self.rewire(config, gateway, old));
        self.problems.record(&result);
        result
    }

    /// Like [`Self::reload`], but keeps the config that is in force, whatever its file says now.
    pub fn refresh(&self) -> Result<()> {
        let Some((gateway, old)) = &mut *self.live.lock() else { return Ok(()) };
        self.rewire(old.dispatcher.config().clone(), gateway, old)
    }

    fn rewire(&self, config: Arc<Config>, gateway: &Gateway, old: &mut Arc<Wiring>) -> Result<()> {
        let mut settings = openclaw_gateway::Settings::load(&config)?;
        settings.ensure_token(&config)?;
        let new = self.activate(&config, Some(old))?;
        let is_new = |setup: &&PluginSetup| !old.plugins.iter().any(|plugin| plugin.setup() == *setup);
        let changed = new.plugins.iter().map(Plugin::setup).filter(is_new).map(|setup| setup.manifest.id.clone());
        gateway.reload(new.dispatcher.clone(), settings, &changed.collect::<Vec<_>>());
        *old = new;
        self.automation.reloaded();
        self.reloads.send_replace(());
        Ok(())
    }

    /// Ends what was started, and saves what is pending.
    pub async fn close(&self) {
        tokio::join!(self.exec.shutdown(), self.mcp.close());
        self.audit.flush();
    }

    fn activate(&self, config: &Arc<Config>, old: Option<&Wiring>) -> Result<Arc<Wiring>> {
        let mut catalog = load_catalog(config)?;
        old.into_iter().for_each(|old| catalog.keep_last_good(&old.catalog));
        catalog.record_pins(config)?;
        let wiring = self.assemble(config, catalog, old)?;
        self.mcp.activate(&wiring.mcp, config, &wiring.egress);
        self.audit.set_redactor(wiring.dispatcher.redactor().clone());
        crate::log::set_redactor(wiring.dispatcher.redactor().clone());
        Ok(Arc::new(wiring))
    }

    fn assemble(&self, config: &Arc<Config>, catalog: Catalog, old: Option<&Wiring>) -> Result<Wiring> {
        let mcp = self.mcp.servers(config, &crate::mcp::bundles(&catalog))?;
        let declared = [catalog.declared_tools(), mcp.declared_tools()].concat();
        let (settings, policy) = (openclaw_agent::Settings::load(config)?, ToolPolicy::load(config, &declared)?);
        let (net, modes, skills) =
            (NetSettings::load(config)?, SandboxModes::load(config)?, load_skills(config, &catalog)?);
        let mut tools = [openclaw_files::tools(config)?, self.exec.tools(config)?, skills.tools()].concat();
        let options = openclaw_agent::Options::load(config)?;
        tools.extend(self.automation.tools(config)?);
        let web = Web::load(config)?;
        let (mut slots, media) = (openclaw_agent::Slots::load(config)?, openclaw_media::Settings::load(config)?);
        // Keeping the egress keeps its open connections.
        let egress =
            old.filter(|old| old.net == net).map_or_else(|| Egress::new(net.clone()), |old| old.egress.clone());

        // Loading revokes the old plugins' grants, so nothing below this line can fail.
        let plugins = self.runtime.load(catalog.setups(), &egress);
        let studio = openclaw_media::Studio::new(
            config,
            media,
            plugins.iter().flat_map(Plugin::media_providers).collect(),
            &tools,
        );
        tools.extend(studio.tools());
        slots.speech = Some(studio);
        tools.extend(plugins.iter().flat_map(Plugin::tools));
        let engines = plugins.iter().flat_map(Plugin::search_engines).collect();
        web.equip(&mut tools, engines, plugins.iter().flat_map(Plugin::page_readers).collect());
        tools.extend(mcp.tools());
        slots.context_engine = plugins.iter().find_map(Plugin::context_engine);
        slots.embedders = plugins.iter().flat_map(Plugin::embedders).collect();
        let broken_guards = catalog.broken_guards(config).into_iter().map(|(plugin, event, problem)| {
            Arc::new(BrokenGuard { plugin, problem, spec: HookSpec { event, priority: i32::MAX, tools: Vec::new() } })
                as Arc<dyn Hook>
        });
        let off = catalog.entries.iter().filter(|entry| !entry.is_enabled());
        let parts = Parts {
            config: config.clone(),
            settings,
            options,
            policy,
            tools,
            skill_reader: openclaw_files::skill_reader(),
            providers: plugins.iter().flat_map(Plugin::providers).collect(),
            slots,
            hooks: plugins.iter().flat_map(Plugin::hooks).chain(broken_guards).collect(),
            extensions: plugins.iter().map(|plugin| Arc::new(plugin.clone()) as Arc<dyn Extension>).collect(),
            plugins_off: off.map(|entry| (entry.id.clone(), entry.reason().to_owned())).collect(),
            skills: skills.clone(),
            sandboxed: Box::new(move |agent, session| modes.sandboxed(agent, session)),
        };
        Ok(Wiring {
            mcp,
            dispatcher: Dispatcher::new(parts, self.services.clone()),
            catalog,
            plugins,
            skills,
            egress,
            net,
        })
    }
}

impl Wiring {
    /// What the operator should know about a config that is usable, apart from the keys that nothing reads.
    pub fn warnings(&self) -> Result<Vec<String>, ConfigError> {
        let config = self.dispatcher.config();
        let manifests: Vec<_> = self.plugins.iter().map(|plugin| &*plugin.setup().manifest).collect();
        let settings = [
            openclaw_gateway::Settings::load(config)?.warnings,
            self.dispatcher.policy().notes(config),
            openclaw_exec::warnings(config),
            Web::load(config)?.warnings(config, &manifests),
        ];
        let mut warnings: Vec<String> = settings.concat().iter().map(ToString::to_string).collect();
        warnings.extend(self.catalog.warnings(config));
        warnings.extend(self.mcp.warnings());
        Ok(warnings)
    }
}
