//! Writes the files that are derived from a run's records.

use anyhow::{Context, Result};

use super::reporting;
use crate::assets::Assets;
use crate::folder::{self, Folder};
use crate::report::{Language, Options};
use crate::score::Scored;
use crate::submission;
use crate::task::Reader;

const SUBMISSIONS: &str = "submissions";

pub fn write(folder: &Folder, run: &Scored, assets: &Assets, language: Option<Language>) -> Result<()> {
    folder.write(folder::SUMMARY, |file| {
        serde_json::to_writer_pretty(&mut *file, &run.summary)?;
        writeln!(file)
    })?;
    if let Some(audit) = crate::audit::of(run) {
        folder.write(folder::AUDIT, |file| Ok(serde_json::to_writer_pretty(file, &audit)?))?;
    }
    let items = || folder.write(folder::ITEMS, |file| write_items(file, run));
    let page = || {
        // A study that cannot be read is named by `report`, and is no reason to withhold the run's own results.
        let study = folder.agreement().ok().flatten();
        let options = Options { language, ..Options::default() };
        let page = reporting::page(
            std::slice::from_ref(run),
            std::slice::from_ref(folder),
            study.as_slice(),
            options,
            assets,
        )?;
        folder.write(folder::REPORT, |file| file.write_all(page.as_bytes()))
    };
    let (items, page) = rayon::join(items, || page().and_then(|()| write_submissions(folder, run)));
    items.and(page)
}

pub fn write_items(out: &mut dyn std::io::Write, run: &Scored) -> std::io::Result<()> {
    let manifest = &run.plan.manifest;
    let protocols: Vec<String> = (0..manifest.tasks.len()).map(|task| manifest.protocol(task)).collect();
    folder::write_lines(out, &run.items, |item| item.line(manifest, &protocols[item.job.case.task]))
}

fn write_submissions(folder: &Folder, run: &Scored) -> Result<()> {
    let manifest = &run.plan.manifest;
    // Answers to an exam that were graded from a file are a submission already.
    if manifest.answers_supplied && manifest.tasks[0].task.reader == Reader::Exam {
        return Ok(());
    }
    for (candidate, model) in manifest.candidates.iter().enumerate() {
        let safe = crate::names::safe_for_a_file(model);
        let own = Folder::new(folder.file(SUBMISSIONS).join(if safe == *model {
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
