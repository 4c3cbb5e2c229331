//! Makes reports and exports from run folders.

use std::path::{Path, PathBuf};

use crate::analysis::agreement::SavedAgreement;
use crate::analysis::score::Scored;
use crate::domain::notice::{Context, Language, Result, ensure};
use crate::output::export;
use crate::output::report::ReportOptions;
use crate::rating::study_folder::StudyFolder;
use crate::run::outputs::page;
use crate::settings::assets::Assets;
use crate::store::folder::{self, RunFolder, StoredRun};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Html,
    Csv,
    Xlsx,
    Markdown,
}

/// Run folders, and folders that hold only an agreement study.
pub struct Sources {
    runs: Vec<StoredRun>,
    folders: Vec<RunFolder>,
    studies: Vec<SavedAgreement>,
}

impl Sources {
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let is_a_study =
            |path: &&PathBuf| !path.join(folder::MANIFEST).exists() && path.join(folder::AGREEMENT).exists();
        let (studies, runs): (Vec<&PathBuf>, Vec<&PathBuf>) = paths.iter().partition(is_a_study);
        let folders: Vec<RunFolder> = runs.iter().map(RunFolder::new).collect();
        let runs = folder::read_all(&runs.into_iter().cloned().collect::<Vec<_>>())?;
        let own = folders.iter().zip(&runs).map(|(folder, run)| agreement(folder, run));
        let studies =
            own.chain(studies.into_iter().map(|path| RunFolder::new(path).agreement())).collect::<Result<Vec<_>>>()?;
        Ok(Self { runs, folders, studies: studies.into_iter().flatten().collect() })
    }

    pub fn page(&self, options: ReportOptions, assets: &Assets) -> Result<String> {
        page(&self.runs.iter().map(StoredRun::score).collect::<Vec<_>>(), &self.folders, &self.studies, options, assets)
    }

    /// Returns the files written. A CSV file holds one table, so the items go in a second beside it.
    pub fn write(&self, out: &Path, form: Form, options: ReportOptions, assets: &Assets) -> Result<Vec<PathBuf>> {
        ensure!(form == Form::Html || !self.runs.is_empty(), "only run folders can be exported; name one");
        let runs: Vec<Scored> = self.runs.iter().filter(|_| form != Form::Html).map(StoredRun::score).collect();
        let sheets = || [export::summary, export::items].map(|sheet| sheet(&runs, options.without_transcripts));
        let files = match form {
            Form::Html => vec![(out.to_owned(), self.page(options, assets)?.into_bytes())],
            Form::Markdown => vec![(out.to_owned(), export::markdown(&runs, options.without_transcripts).into_bytes())],
            Form::Xlsx => vec![(out.to_owned(), export::xlsx(&sheets())?)],
            Form::Csv => {
                let ([summary, items], stem) = (sheets(), out.file_stem().unwrap_or_default().to_string_lossy());
                vec![
                    (out.to_owned(), export::csv(&summary)?),
                    (out.with_file_name(format!("{stem}-items.csv")), export::csv(&items)?),
                ]
            }
        };
        if let [folder] = self.folders.as_slice()
            && form == Form::Html
            && std::path::absolute(out).ok() == std::path::absolute(folder.file(folder::REPORT)).ok()
        {
            folder.keep_report_language(options.language)?;
        }
        out.parent()
            .map(std::fs::create_dir_all)
            .transpose()
            .with_context(|| format!("cannot write {}", out.display()))?;
        let write = |(path, bytes): (PathBuf, Vec<u8>)| {
            folder::replace_file(&path, false, |file| file.write_all(&bytes)).map(|()| path)
        };
        files.into_iter().map(write).collect()
    }
}

/// The saved study or, if raters have gone on since, a fresh one. One with ratings from files cannot be made anew.
fn agreement(folder: &RunFolder, run: &StoredRun) -> Result<Option<SavedAgreement>> {
    let saved = folder.agreement()?.map(|it| SavedAgreement { name: run.name.clone(), ..it });
    let is_behind =
        StudyFolder::all(folder).iter().any(|study| study.has_ratings_after(&folder.file(folder::AGREEMENT)));
    match is_behind && saved.as_ref().is_none_or(|it| it.of_studies_only || it.agreement.example) {
        true => Ok(super::agree::of_studies(folder, run)?.or(saved)),
        false => Ok(saved),
    }
}

/// Writes the folder's report again, in the language that it has, after something was added beside the run.
pub fn refresh(folder: &RunFolder, assets: &Assets) -> Result<()> {
    if !folder.file(folder::MANIFEST).exists() {
        return Ok(());
    }
    let options = ReportOptions { language: folder.report_language(), ..ReportOptions::default() };
    Sources::read(std::slice::from_ref(&folder.path))?
        .write(&folder.file(folder::REPORT), Form::Html, options, assets)
        .map(drop)
}
