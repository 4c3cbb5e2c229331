//! No export takes the place of a run folder's own file.

use super::*;

#[test]
fn no_format_is_written_over_a_runs_own_files() {
    let server = obliging_judge();
    let project = project(&server);
    grade(&project, "june", good, "").exits(0);
    grade(&project, "july", sends_emergencies_home, "").exits(0);
    std::os::unix::fs::symlink(project.path("july"), project.path("latest")).unwrap();
    let own_files = || {
        let names = ["items.jsonl", "journal.jsonl", "manifest.json", "cases.jsonl", "summary.json", "report.html"];
        names.map(|name| project.read(&format!("july/{name}")))
    };
    let before = own_files();
    for arguments in [
        "june july --out july/items.jsonl",
        "june --out july/journal.jsonl",
        "july --out latest/manifest.json",
        "july --format junit --out july/new/../cases.jsonl",
        "july --format xlsx --out july/summary.json",
        "july --format md --out july/report.html",
        "june --out july/report.html",
        "july --out july/disagreements.csv",
        "july --out july/studies/1/ratings.jsonl",
    ] {
        project.run(&format!("report {arguments}")).exits(2).says("a run folder's own file");
    }
    let dry_run = "--dry-run --sample-requests july/summary.json";
    grade(&project, "august", good, dry_run).exits(2).says("a run folder's own file");
    assert_eq!(own_files(), before);
    assert!(!project.path("july/items-llamafactory").exists() && !project.path("july/studies").exists());

    for arguments in ["july", "latest --out july/report.html", "july --format pairs", "june july --out items.jsonl"] {
        project.run(&format!("report {arguments}")).exits(0);
    }
}
