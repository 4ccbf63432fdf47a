//! Mends faults in Boa 0.22 that make everyday code give wrong results, or take quadratic time.
//!
//! The fixes are made to a copy of its source, which Cargo then takes in place of the original. Each has a probe in
//! `tests/platform/plugin/probes/engine.mjs`, so a newer Boa shows which of them can go.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;
use sha2::{Digest, Sha256};

const CRATES: [&str; 3] = ["boa_ast", "boa_engine", "boa_string"];
const REGEXP: &str = "boa_engine/src/builtins/regexp/mod.rs";

/// A file, some text in it, and what replaces that text wherever it occurs. `$0` is the text itself.
const FIXES: &[(&str, &str, &str)] = &[
    // `this` was undefined in an arrow function within another.
    ("boa_ast/src/scope.rs", "this_escaped.set(true);\n                return;", "this_escaped.set(true);"),
    // The computed name of a method was compiled with no scopes. TypeScript puts private methods there.
    ("boa_ast/src/function/class.rs", "pub struct ClassMethodDefinition {\n", "$0 pub(crate)"),
    (
        "boa_ast/src/scope_analyzer.rs",
        "node: &'ast mut ClassElement,\n    ) -> ControlFlow<Self::BreakTy> {",
        "$0 if let ClassElement::MethodDefinition(method) = &mut *node
            && let crate::function::ClassElementName::PropertyName(name) = &mut method.name
        { self.visit_property_name_mut(name)?; }",
    ),
    // A `var` with the name of a parameter lost its value if any parameter had a default.
    (
        "boa_engine/src/bytecompiler/declarations.rs",
        "let binding = scope\n                                .get_binding_reference(&n_string)",
        "let binding = scopes.parameter_scope().get_binding_reference(&n_string)",
    ),
    (
        "boa_engine/src/bytecompiler/declarations.rs",
        "What?\n                        self.bytecode.emit_store_undefined(value.variable());",
        "",
    ),
    // An exception left the frames that it passed on the stack, where they were taken for other values.
    (
        "boa_engine/src/vm/mod.rs",
        "if self.vm.handle_exception_at(pc) {\n                return ControlFlow::Continue(());\n            }\n\n            if exit_early {",
        "self.vm.stack.truncate_to_frame(&frame);
        $0 self.vm.frame_mut().environments.truncate(env_fp as usize);
        self.vm.stack.truncate_to_frame(self.vm.frames.last().expect(\"frame must exist\"));",
    ),
    // A return value waited on the stack, where an exception caught within `finally` could bury it.
    ("boa_engine/src/bytecompiler/jump_control.rs", "Return { return_value_on_stack: bool", "$0, saved: Option<u32>"),
    (
        "boa_engine/src/bytecompiler/jump_control.rs",
        "} => {\n                if return_value_on_stack {",
        "saved } => {
        if let Some(register) = saved { compiler.bytecode.emit_set_accumulator(register.into()); }
        else if return_value_on_stack {",
    ),
    (
        "boa_engine/src/bytecompiler/statement/mod.rs",
        "JumpRecord::new(\n            JumpRecordKind::Return {",
        "let waits = actions.iter().any(|action| matches!(action, JumpRecordAction::HandleFinally { .. }));
        let saved = (return_value_on_stack && waits).then(|| {
            let register = self.register_allocator.alloc_persistent();
            self.pop_into_register(&register);
            register.index()
        });
        $0 saved,",
    ),
    // An accessor that redefined itself was cached under its object's new shape.
    (
        "boa_engine/src/object/shape/slot.rs",
        "!self.contains(Self::NOT_CACHEABLE) &&",
        "$0 !self.is_accessor_descriptor() &&",
    ),
    // A cached write to an array's length removed no elements, and one to a frozen object went through.
    (
        "boa_engine/src/vm/opcode/set/property.rs",
        "if succeeded && slot.is_cacheable()",
        "$0 && !object.is_array() && !object.borrow().shape().is_unique()",
    ),
    // An inherited property stayed cached after it was shadowed, or after its prototype changed shape.
    ("boa_engine/src/vm/inline_cache/mod.rs", "pub(crate) shape: WeakShape,", "$0 prototype: Option<WeakShape>,"),
    (
        "boa_engine/src/vm/inline_cache/mod.rs",
        "// Add a new entry if there's space.",
        "let inherited = slot.attributes.contains(crate::object::shape::slot::SlotAttributes::PROTOTYPE);
        if inherited && shape.is_unique() { return; }
        let prototype = shape.prototype().filter(|_| inherited).map(|object| object.borrow().shape().into());",
    ),
    ("boa_engine/src/vm/inline_cache/mod.rs", "shape: shape.into(),", "$0 prototype,"),
    (
        "boa_engine/src/vm/inline_cache/mod.rs",
        "if upgraded.to_addr_usize() == shape_addr {",
        "$0 if let Some(known) = &entries[i].prototype
            && upgraded.prototype().is_none_or(|now| now.borrow().shape().to_addr_usize() != known.to_addr_usize())
        { entries.swap_remove(i); break; }",
    ),
    // The source of a regular expression had its escaped slashes escaped again.
    (
        REGEXP,
        "for c in src.code_points() {\n                match c {\n                    CodePoint::Unicode('/')",
        r"let (mut escaped, mut in_class) = (false, false);
        for c in src.code_points() {
            let bare = !std::mem::take(&mut escaped);
            match c {
                CodePoint::Unicode('\\') if bare => escaped = true,
                CodePoint::Unicode(mark @ ('[' | ']')) if bare => in_class = mark == '[',
                _ => {}
            }
            match c {
                CodePoint::Unicode('/') if bare && !in_class",
    ),
    // A regular expression was compiled each time that it was reached, and copied with its text for each match.
    (REGEXP, "/// The internal representation of a `RegExp` object.", concat!(include_str!("regexp.rs"), "$0")),
    (REGEXP, "matcher: Regex,", "matcher: Rc<Regex>,"),
    (
        REGEXP,
        "let flags = match RegExpFlags::from_str(",
        "if let Some(known) = compiled(&p, &f) { return Ok(known); } $0",
    ),
    (REGEXP, "Ok(RegExp {\n            matcher,", "Ok(keep_compiled(RegExp { matcher: Rc::new(matcher),"),
    (REGEXP, "original_flags: f,\n        }", "$0)"),
    (REGEXP, "let input = input.to_vec();", "let (units, range) = widened(input); let input = &units[range];"),
    (REGEXP, "let r: Option<regress::Match> =", "let search = ||"),
    (REGEXP, "let Some(match_value) = r else", "let r = search_once(matcher, input, last_index as usize, search); $0"),
    // Each search of a string walked up to its starting point.
    (
        "boa_string/src/str.rs",
        "self.windows(search_value.len())\n            .skip(from_index)",
        "self.get(from_index..)?.windows(search_value.len())",
    ),
];

/// The Cargo setting that builds with the mended copy. Unlike a `[patch]`, it leaves the lock file alone.
pub fn mended(root: &Path, target_dir: &Path) -> Result<String, Box<dyn Error>> {
    let digest = Sha256::digest(format!("{FIXES:?}"));
    let folder = target_dir.join(format!("boa-{:08x}", u32::from_be_bytes(digest[..4].try_into()?)));
    if !folder.exists() {
        let draft = folder.with_extension(std::process::id().to_string());
        for (name, source) in sources(root, &CRATES)? {
            copy(&source, &draft.join(name))?;
        }
        for (file, old, new) in FIXES {
            let text = fs::read_to_string(draft.join(file))?;
            if !text.contains(old) {
                return Err(format!("{file} has changed, and this fix no longer fits it: {old}").into());
            }
            fs::write(draft.join(file), text.replace(old, &new.replace("$0", old)))?;
        }
        fs::rename(draft, &folder)?;
    }
    Ok(format!("paths={}", serde_json::to_string(&CRATES.map(|name| folder.join(name)))?))
}

/// Where Cargo keeps each of the crates.
pub fn sources(root: &Path, crates: &[&str]) -> Result<Vec<(String, PathBuf)>, Box<dyn Error>> {
    let args = ["metadata", "--format-version", "1", "--filter-platform", crate::TARGET];
    let found = Command::new(env::var("CARGO")?).current_dir(root).args(args).output()?;
    let metadata: Value = serde_json::from_slice(&found.stdout).map_err(|_| String::from_utf8_lossy(&found.stderr))?;
    let source = |package: &Value| {
        let name = package["name"].as_str().filter(|name| crates.contains(name))?;
        Some((name.to_owned(), Path::new(package["manifest_path"].as_str()?).parent()?.to_owned()))
    };
    Ok(metadata["packages"].as_array().into_iter().flatten().filter_map(source).collect())
}

fn copy(from: &Path, to: &Path) -> std::io::Result<()> {
    if !from.is_dir() {
        return fs::write(to, fs::read(from)?);
    }
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.try_for_each(|entry| entry.and_then(|entry| copy(&entry.path(), &to.join(entry.file_name()))))
}
