//! Loads ES modules from the host. Every other kind is `platform/boot`'s to load, and is wrapped here as one.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use boa_engine::builtins::promise::PromiseState;
use boa_engine::module::{ModuleLoader, ModuleRequest, Referrer, SyntheticModuleInitializer};
use boa_engine::object::ObjectInitializer;
use boa_engine::object::builtins::{JsFunction, JsPromise};
use boa_engine::{Context, JsError, JsNativeError, JsObject, JsResult, JsString, JsValue, Module, Source};
use serde_json::json;

use crate::jobs::Jobs;
use crate::messages::inquire;
use crate::values::Text;

const BOOT: &str = "platform/boot";
const LIBRARY_FOLDERS: [&str; 2] = ["platform/", "api/"];

#[derive(Default)]
pub struct Loader {
    by_id: RefCell<HashMap<String, Module>>,
    /// By importer and specifier, because a wrapper exports whatever its importer asks for.
    wrappers: RefCell<HashMap<(String, String), Module>>,
}

pub fn offer(native: &mut ObjectInitializer) {
    offer!(native: "load" => load, "evaluate" => evaluate);
}

pub fn call_boot(name: &str, args: &[JsValue], context: &mut Context) -> JsResult<JsValue> {
    let function: JsFunction =
        load(BOOT.into(), context)?.0.get(JsString::from(name), context)?.try_js_into(context)?;
    function.call(&JsValue::undefined(), args, context)
}

/// Evaluates an ES module at once. Returns its exports, and a promise if a top-level `await` holds it up.
fn load(id: String, context: &mut Context) -> JsResult<(JsObject, Option<JsPromise>)> {
    let loader = context.downcast_module_loader::<Loader>().expect("the context was built with this loader");
    let module = loader.compiled(&id, context)?;
    let loaded = Jobs::of(context).finish(context, |context| module.load(context))?;
    unless_settled(loaded, context)?;
    module.link(context)?;
    let pending = unless_settled(module.evaluate(context)?, context)?;
    Ok((module.namespace(context), pending))
}

fn unless_settled(promise: JsPromise, context: &Context) -> JsResult<Option<JsPromise>> {
    match promise.state() {
        PromiseState::Pending => Ok(Some(promise)),
        PromiseState::Fulfilled(_) => Ok(None),
        PromiseState::Rejected(reason) => {
            Jobs::of(context).mark_handled(&promise);
            Err(JsError::from_opaque(reason))
        }
    }
}

/// Runs a classic script, which stacks and imports know as `id`.
fn evaluate(source: Text, id: String, context: &mut Context) -> JsResult<JsValue> {
    let script = boa_engine::Script::parse(Source::from_bytes(&source.0).with_path(Path::new(&id)), None, context);
    script.map_err(|error| syntax_error(&id, &error))?.evaluate(context)
}

fn syntax_error(id: &str, error: &JsError) -> JsError {
    let why = error.as_native().map_or("invalid syntax", JsNativeError::message);
    JsNativeError::syntax().with_message(format!("{why} in {id}")).into()
}

impl Loader {
    fn compiled(&self, id: &str, context: &mut Context) -> JsResult<Module> {
        if let Some(module) = self.by_id.borrow().get(id) {
            return Ok(module.clone());
        }
        let (_, source) = inquire("module", json!({ "id": id }))?;
        let module = Module::parse(Source::from_bytes(&source).with_path(Path::new(id)), None, context)
            .map_err(|error| syntax_error(id, &error))?;
        self.by_id.borrow_mut().insert(id.into(), module.clone());
        Ok(module)
    }

    fn import(&self, from: &str, specifier: &str, context: &mut Context) -> JsResult<Module> {
        if let Some(id) = library_id(from, specifier) {
            return self.compiled(&id, context);
        }
        let key = (from.to_owned(), specifier.to_owned());
        if let Some(wrapper) = self.wrappers.borrow().get(&key) {
            return Ok(wrapper.clone());
        }
        // A failure is left for `wrap` to meet again, and to throw in the form that Node gives it.
        let question = json!({ "from": from, "specifier": specifier, "require": false });
        let (found, _) = inquire("resolve", question).unwrap_or_default();
        if let Some(id) = found["id"].as_str().filter(|_| found["kind"] == "esm") {
            return self.compiled(id, context);
        }
        let exports = call_boot("wrap", &[JsString::from(from).into(), JsString::from(specifier).into()], context)?;
        let wrapper = wrapper(exports.try_js_into(context)?, context);
        Ok(self.wrappers.borrow_mut().entry(key).or_insert(wrapper).clone())
    }
}

/// What a relative import in the library refers to.
fn library_id(from: &str, specifier: &str) -> Option<String> {
    if !specifier.starts_with('.') || !LIBRARY_FOLDERS.iter().any(|folder| from.starts_with(folder)) {
        return None;
    }
    let mut parts: Vec<&str> = from.rsplit_once('/')?.0.split('/').collect();
    for part in specifier.trim_end_matches(".ts").split('/') {
        match part {
            "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

fn wrapper(exports: Vec<(JsString, JsValue)>, context: &mut Context) -> Module {
    let names: Vec<JsString> = exports.iter().map(|(name, _)| name.clone()).collect();
    let initializer = SyntheticModuleInitializer::from_copy_closure_with_captures(
        |module, exports, _| exports.iter().try_for_each(|(name, value)| module.set_export(name, value.clone())),
        exports,
    );
    Module::synthetic(&names, initializer, None, None, context)
}

fn id_of(path: Option<&Path>) -> &str {
    path.and_then(Path::to_str).unwrap_or_default()
}

impl ModuleLoader for Loader {
    async fn load_imported_module(
        self: Rc<Self>,
        referrer: Referrer,
        request: ModuleRequest,
        context: &RefCell<&mut Context>,
    ) -> JsResult<Module> {
        self.import(id_of(referrer.path()), &Text::from(request.specifier()).0, &mut context.borrow_mut())
    }

    fn init_import_meta(self: Rc<Self>, meta: &JsObject, module: &Module, context: &mut Context) {
        // Boa has no way to throw from here. The module then finds `import.meta` empty.
        let _ = call_boot("fillMeta", &[meta.clone().into(), JsString::from(id_of(module.path())).into()], context);
    }
}
