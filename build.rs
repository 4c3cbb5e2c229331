//! Rebuilds the binary when an embedded file changes; `include_dir` cannot tell Cargo by itself.

fn main() {
    for folder in ["rubrics", "prompts", "reports", "examples/demo"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
