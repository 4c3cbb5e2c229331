//! The shape of the source: folders in layers, imports that point one way, and a core without input or output.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

/// A folder may use only those before it. docs/architecture.md says what each is for.
const LAYERS: [&str; 16] = [
    "text", "stats", "domain", "grading", "analysis", "output", "input", "settings", "store", "client", "run",
    "rating", "commands", "api", "server", "cli",
];
const PURE_LAYERS: usize = 6;

/// The code of each module by its path, such as `run::plan::data`, without its tests and comments.
fn modules() -> BTreeMap<String, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut modules = BTreeMap::new();
    for entry in WalkDir::new(&root) {
        let path = entry.unwrap().into_path();
        let relative = path.strip_prefix(&root).unwrap().to_str().unwrap();
        let Some(stem) = relative.strip_suffix(".rs") else { continue };
        let name = stem.trim_end_matches("/mod").replace('/', "::");
        if name.split("::").any(|part| ["lib", "main", "tests", "fuzz", "simulation"].contains(&part)) {
            continue;
        }
        let source = std::fs::read_to_string(&path).unwrap();
        let before_the_tests = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let code: Vec<&str> = before_the_tests.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        modules.insert(name, code.join("\n"));
    }
    assert!(modules.len() > 100, "only {} modules were found", modules.len());
    modules
}

fn layer_of(module: &str) -> usize {
    let folder = module.split("::").next().unwrap();
    let Some(layer) = LAYERS.iter().position(|layer| *layer == folder) else { panic!("{folder} is in no layer") };
    layer
}

/// The modules that each module names, in a `use` or in a path.
fn imports() -> BTreeMap<String, BTreeSet<String>> {
    let modules = modules();
    let path_pattern = Regex::new(r"(?:use |[^\w:$])((?:\w+::)+)(?:\{([^}]*)\}|(\w+))").unwrap();
    let mut imports = BTreeMap::new();
    for (module, code) in &modules {
        let mut imported = BTreeSet::new();
        for path in path_pattern.captures_iter(code) {
            let names = path.get(2).or(path.get(3)).unwrap().as_str();
            for name in names.split(',').filter_map(|name| name.split_whitespace().next()) {
                imported.extend(resolve(&format!("{}{name}", &path[1]), module, &modules));
            }
        }
        imported.remove(module);
        imports.insert(module.clone(), imported);
    }
    imports
}

/// The module of ours that holds what `path` names, when it is written in the module `from`.
fn resolve(path: &str, from: &str, modules: &BTreeMap<String, String>) -> Option<String> {
    let mut parts: Vec<&str> = from.split("::").collect();
    for part in path.split("::") {
        match part {
            "crate" => parts.clear(),
            "super" => _ = parts.pop(),
            "self" => {}
            name => parts.push(name),
        }
    }
    let longest_first = (1..=parts.len()).rev().map(|length| parts[..length].join("::"));
    longest_first.into_iter().find(|name| modules.contains_key(name))
}

#[test]
fn a_folder_uses_only_the_folders_before_it() {
    let imports = imports();
    assert!(imports["run::plan::prepare"].contains("domain::plan"), "imports are not being found");
    for (module, imported) in &imports {
        for other in imported {
            assert!(layer_of(other) <= layer_of(module), "{module} uses {other}, which is in a later layer");
        }
    }
}

#[test]
fn imports_form_no_cycle() {
    // Only cycles are left after taking away, again and again, the modules that import nothing or that nothing imports.
    let mut left = imports();
    loop {
        let before = left.clone();
        left.retain(|module, imported| {
            imported.retain(|other| before.contains_key(other));
            !imported.is_empty() && before.values().any(|others| others.contains(module))
        });
        if left == before {
            break;
        }
    }
    assert!(left.is_empty(), "these modules import each other in a cycle: {left:#?}");
}

#[test]
fn the_core_has_no_files_network_clock_or_async() {
    let impure = Regex::new(r"\b(fs::|File::|net::|env::|tokio|reqwest|SystemTime|Instant|async )").unwrap();
    let modules = modules();
    assert!(modules.values().any(|code| impure.is_match(code)), "the pattern finds nothing, even outside the core");
    for (module, code) in modules.iter().filter(|(module, _)| layer_of(module) < PURE_LAYERS) {
        assert_eq!(impure.find(code).map(|found| found.as_str()), None, "in {module}");
    }
}

#[test]
fn only_the_command_line_prints() {
    let printing = Regex::new(r"\b(e?print(ln)?!|stdout\(\)|stderr\(\))").unwrap();
    let modules = modules();
    assert!(modules.values().any(|code| printing.is_match(code)), "the pattern finds nothing, even in `cli`");
    for (module, code) in modules.iter().filter(|(module, _)| !module.starts_with("cli::") && *module != "cli") {
        assert_eq!(printing.find(code).map(|found| found.as_str()), None, "in {module}");
    }
}
