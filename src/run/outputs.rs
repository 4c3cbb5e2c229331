//! Writes the files that are derived from a run's records.

use crate::analysis::agreement::SavedAgreement;
use crate::analysis::score::Scored;
use crate::domain::notice::{Context, Language, Result};
use crate::domain::task::Layout;
use crate::output::report::{self, ReportOptions, Subject};
use crate::output::submission;
use crate::settings::assets::Assets;
use crate::store::folder::{self, RunFolder};
use crate::store::journal;

const SUBMISSIONS: &str = "submissions";

pub fn write(folder: &RunFolder, run: &Scored, assets: &Assets, language: Option<Language>) -> Result<()> {
    folder.write(folder::SUMMARY, |file| {
        serde_json::to_writer_pretty(&mut *file, &run.summary)?;
        writeln!(file)
    })?;
    if let Some(audit) = crate::analysis::audit::of(run) {
        folder.write(folder::AUDIT, |file| Ok(serde_json::to_writer_pretty(file, &audit)?))?;
    }
    let items = || folder.write(folder::ITEMS, |file| write_items(file, run));
    let report = || {
        // A study that cannot be read is named by `report`, and is no reason to withhold the run's own results.
        let study = folder.agreement().ok().flatten();
        let options = ReportOptions { language, ..ReportOptions::default() };
        let page = page(std::slice::from_ref(run), std::slice::from_ref(folder), study.as_slice(), options, assets)?;
        folder.write(folder::REPORT, |file| file.write_all(page.as_bytes()))
    };
    let (items, page) = rayon::join(items, || report().and_then(|()| write_submissions(folder, run)));
    items.and(page)
}

pub fn write_items(out: &mut dyn std::io::Write, run: &Scored) -> std::io::Result<()> {
    let manifest = &run.plan.manifest;
    let protocols: Vec<String> = (0..manifest.tasks.len()).map(|task| manifest.protocol(task)).collect();
    folder::write_lines(out, &run.items, |item| item.line(manifest, &protocols[item.job.case.task]))
}

fn write_submissions(folder: &RunFolder, run: &Scored) -> Result<()> {
    let manifest = &run.plan.manifest;
    // Answers to an exam that were graded from a file are a submission already.
    if manifest.kind.has_supplied_answers() && manifest.tasks[0].task.layout == Layout::Exam {
        return Ok(());
    }
    for (candidate, model) in manifest.candidates.iter().enumerate() {
        let safe = crate::text::file_name::safe_for_a_file(model);
        let own = RunFolder::new(folder.file(SUBMISSIONS).join(if safe == *model {
            safe
        } else {
            format!("{safe}-{}", candidate + 1)
        }));
        for (name, content) in submission::files(run, candidate) {
            std::fs::create_dir_all(&own.path).with_context(|| format!("cannot write to {}", own.path.display()))?;
            own.write(&name, |file| file.write_all(content.as_bytes()))?;
        }
    }
    Ok(())
}

/// `folders` are those of the `runs`, in their order.
pub fn page(
    runs: &[Scored],
    folders: &[RunFolder],
    studies: &[SavedAgreement],
    options: ReportOptions,
    assets: &Assets,
) -> Result<String> {
    let journals: Vec<_> =
        folders.iter().map(|folder| std::fs::File::open(folder.file(folder::JOURNAL)).ok()).collect();
    let request_of = |name: &str, record: &_| {
        journal::request_of(journals[runs.iter().position(|run| run.name == name)?].as_ref()?, record)
    };
    report::render(&Subject { runs, studies, request_of: &request_of }, options, &assets.report_files()?)
}
