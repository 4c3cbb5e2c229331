//! `fetch`, against a mirror on loopback, and data given as a folder or a ZIP.

use std::io::{Cursor, Write};

use sha1::{Digest, Sha1};
use walkdir::WalkDir;
use zip::write::SimpleFileOptions;

use crate::support::project::Project;
use crate::support::server::{Response, Server};

const QUESTIONS: &str = r#"[{"id": 1, "question": "问", "option": {"A": "甲", "B": "乙"}}]"#;
const KEY: &str = r#"[{"id": 1, "answer": "B"}]"#;

fn archive(name: &str) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(name, SimpleFileOptions::default()).unwrap();
    zip.write_all(QUESTIONS.as_bytes()).unwrap();
    zip.finish().unwrap().into_inner()
}

fn git_blob_hash(bytes: &[u8]) -> String {
    let header = format!("blob {}\0", bytes.len());
    let digest = Sha1::digest([header.as_bytes(), bytes].concat());
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Gives a mirror that serves `zip` and the key, and a project whose description of CMB pins them.
fn mirror(zip: Vec<u8>) -> (Server, Project) {
    let description = include_str!("../../rubrics/datasets/cmb.toml")
        .replace("c05ff2040d8257408aee77a774d41f29727401bf", &git_blob_hash(&zip))
        .replace("5a2035e8c6fcb95c868e22675d810eb71e7432b8", &git_blob_hash(KEY.as_bytes()));
    let server = Server::start(move |request| {
        match request.target.strip_prefix("/FreedomIntelligence/CMB/6c8ece46097dae736c6805dd3b831e1a38c08971/") {
            Some("data/CMB.zip") => Response::Bytes(zip.clone()),
            Some(_) => Response::raw(200, KEY),
            None => request.say("B"),
        }
    });
    let project = Project::new(&server, 1, 1);
    project.write("rubrics/datasets/cmb.toml", description);
    (server, project)
}

#[test]
fn fetched_data_is_found_without_data_and_also_as_a_folder_or_a_zip() {
    let (server, project) = mirror(archive("CMB/CMB-Exam/CMB-test/CMB-test-choice-question-merge.json"));
    project.run("run cmb-exam --model a").exits(2).says("clinjudge fetch cmb");
    for _ in 0..2 {
        project.run(&format!("fetch cmb --mirror {}", server.address)).exits(0).says("Apache-2.0");
    }
    assert_eq!(server.count(), 2);
    for data in ["", "--data .clinjudge/data/cmb", "--data .clinjudge/data/cmb/CMB.zip"] {
        let summary = project.json(&format!("run cmb-exam --model a --json {data}"));
        assert_eq!(summary["results"][0]["metrics"]["accuracy"]["value"], 1.0, "{data}");
    }
    project.run("run cmb-exam --model a --split val").exits(2).says("holds no file");
}

#[test]
fn a_file_with_another_hash_is_not_kept_and_no_entry_leaves_the_folder() {
    let (server, project) = mirror(archive("../../outside.json"));
    project.run(&format!("fetch cmb --mirror {}", server.address)).exits(2).says("outside the folder");
    for entry in WalkDir::new(project.path("")) {
        assert_ne!(entry.unwrap().file_name(), "outside.json");
    }

    let project = Project::empty();
    project.run(&format!("fetch cmb --mirror {}", server.address)).exits(2).says("not c05ff2040d");
    assert!(!project.path(".clinjudge/data/cmb").exists());
    project.run("fetch cmbb").exits(2).says("did you mean `cmb`?");
}
