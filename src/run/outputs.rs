//! Writes the files that are derived from a run's records.

use std::cell::RefCell;
use std::io::{self, Write};
use std::{fs, slice};

use crate::analysis::audit;
use crate::analysis::conclusions::{Conclusions, Review};
use crate::analysis::gate::GateFindings;
use crate::analysis::score::Scored;
use crate::domain::notice::{Common, Context, Language, Result};
use crate::domain::record::Record;
use crate::output::report::{self, ReportOptions};
use crate::output::submission;
use crate::settings::assets::Assets;
use crate::store::folder::{self, RunFolder};
use crate::store::json_lines;
use crate::text::file_name::safe_for_a_file;

const SUBMISSIONS: &str = "submissions";

/// What a run's first screen says, which is known even if its files could not be written.
pub struct Written {
    pub conclusions: Conclusions,
    pub must_pass: GateFindings,
    pub outcome: Result<()>,
}

pub fn write(folder: &RunFolder, run: &Scored, assets: &Assets, language: Option<Language>) -> Written {
    // A study that cannot be read has been warned of, and is no reason to withhold the run's own results.
    let study = folder.agreement().unwrap_or_default();
    let review = Review::new(slice::from_ref(run), study.as_slice());
    let outcome = write_files(folder, run, &review, assets, language);
    Written { must_pass: review.gating.must_pass_findings(), conclusions: review.conclusions, outcome }
}

fn write_files(
    folder: &RunFolder,
    run: &Scored,
    review: &Review,
    assets: &Assets,
    language: Option<Language>,
) -> Result<()> {
    folder.write(folder::SUMMARY, |file| {
        serde_json::to_writer_pretty(&mut *file, &run.summary)?;
        writeln!(file)
    })?;
    if let Some(audit) = audit::of(run) {
        folder.write_json(folder::AUDIT, &audit)?;
    }
    let write_the_items = || folder.write(folder::ITEMS, |file| write_items(file, run));
    let write_the_rest = || {
        write_report(folder, review, assets, language)?;
        write_submissions(folder, run)
    };
    let (items_written, rest_written) = rayon::join(write_the_items, write_the_rest);
    items_written.and(rest_written)
}

pub fn write_items(out: &mut dyn Write, run: &Scored) -> io::Result<()> {
    let manifest = &run.plan.manifest;
    let protocols: Vec<String> = (0..manifest.tasks.len()).map(|task| manifest.protocol(task)).collect();
    json_lines::write_lines(out, &run.items, |item| item.line(manifest, &protocols[item.job.case.task]))
}

fn write_report(folder: &RunFolder, review: &Review, assets: &Assets, language: Option<Language>) -> Result<()> {
    let options = ReportOptions { language, ..ReportOptions::default() };
    let page = page(review, slice::from_ref(folder), options, assets)?;
    folder.write(folder::REPORT, |file| file.write_all(page.as_bytes()))?;
    folder.keep_report_language(language)
}

fn write_submissions(folder: &RunFolder, run: &Scored) -> Result<()> {
    let manifest = &run.plan.manifest;
    for (candidate, model) in manifest.candidates.iter().enumerate() {
        let mut folder_name = safe_for_a_file(model);
        if folder_name != *model {
            // Two names may have the same safe form.
            folder_name = format!("{folder_name}-{}", candidate + 1);
        }
        let own = RunFolder::new(folder.file(SUBMISSIONS).join(folder_name));
        for (name, content) in submission::files(run, candidate) {
            fs::create_dir_all(&own.path).with_context(|| Common::CannotWriteInFolder { folder: own.path.clone() })?;
            own.write(&name, |file| file.write_all(content.as_bytes()))?;
        }
        for name in submission::former_names(manifest) {
            // Most folders never had the file. One that stays behind is no reason to withhold the results.
            _ = fs::remove_file(own.file(name));
        }
    }
    Ok(())
}

/// The report on some runs. `folders` are those of the runs, in their order.
pub fn page(review: &Review, folders: &[RunFolder], options: ReportOptions, assets: &Assets) -> Result<String> {
    let mut readers = Vec::new();
    if !options.without_transcripts {
        for (folder, run) in folders.iter().zip(review.runs) {
            readers.extend(folder.requests(run.plan).ok().map(|reader| (run.name, RefCell::new(reader))));
        }
    }
    let request_of = |run_name: &str, record: &Record| {
        let (_, reader) = readers.iter().find(|(name, _)| *name == run_name)?;
        reader.borrow_mut().request_of(record)
    };
    report::render(review, &request_of, options, &assets.report_files()?)
}
