//! Makes reports and exports from run folders.

use std::fs;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::presenting::PresentationRequest;
use super::study_agreement::{self, AgreementOfRuns};
use super::{agree, citing};
use crate::analysis::agreement::{AnswerKey, SavedAgreement};
use crate::analysis::compare::CompareOptions;
use crate::analysis::conclusions::{Citation, Conclusions, OutOfDate, Presentation, Review};
use crate::analysis::gate::GateFindings;
use crate::analysis::score::Scored;
use crate::domain::gates::Gates;
use crate::domain::notice::{Common, Context, Notice, Result, Setting, ensure, kinds};
use crate::output::export::{self, ExportedTable};
use crate::output::report::{Briefing, ReportOptions};
use crate::output::strings::Strings;
use crate::rating::study_folder::StudyFolder;
use crate::rating::{drawn_answers, linked_runs, ratings_table, reviews};
use crate::run::outputs;
use crate::settings::assets::Assets;
use crate::store::files::{Survives, replace_file};
use crate::store::folder::{self, RunFolder, StoredRun};
use crate::store::notices::RunEnding;
use crate::store::owned_files::{ensure_no_run_owns, is_the_same_path};
use crate::store::run_names;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReportFormat {
    Html,
    Csv,
    Xlsx,
    Markdown,
    Junit,
}

impl ReportFormat {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Html => "html",
            Self::Csv => "csv",
            Self::Xlsx => "xlsx",
            Self::Markdown => "md",
            Self::Junit => "xml",
        }
    }
}

/// Run folders, and folders that hold only an agreement study.
#[derive(Default)]
pub struct ReportSources {
    runs: Vec<StoredRun>,
    /// The folder of each run.
    folders: Vec<RunFolder>,
    agreements: Vec<SavedAgreement>,
    citations: Vec<Citation>,
    /// The gates that were given for this report, and the baseline.
    gates: Gates,
    comparing: CompareOptions,
    presentation: Presentation,
}

pub struct WrittenReport {
    pub files: Vec<PathBuf>,
    pub conclusions: Conclusions,
    pub gates: GateFindings,
    /// Whether those are of gates that were given for this report, and not of the runs' own.
    pub has_given_gates: bool,
    /// What the files have no place for, which the caller has to show.
    pub to_tell: Option<Briefing>,
}

struct Rendered {
    files: Vec<RenderedFile>,
    to_tell: Option<Briefing>,
}

struct RenderedFile {
    path: PathBuf,
    bytes: Vec<u8>,
}

impl ReportSources {
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let (agreement_paths, run_paths): (Vec<PathBuf>, Vec<PathBuf>) =
            paths.iter().cloned().partition(|path| holds_only_an_agreement(path));
        let folders: Vec<RunFolder> = run_paths.iter().map(RunFolder::new).collect();
        let mut runs = run_names::read_all(&run_paths)?;
        for (folder, run) in folders.iter().zip(&mut runs) {
            run.damage.extend(linked_runs::damage(folder));
        }

        let mut agreements = Vec::new();
        for (folder, run) in folders.iter().zip(&runs) {
            agreements.extend(current_agreement(folder, run)?);
        }
        for path in agreement_paths {
            agreements.extend(RunFolder::new(path).agreement()?);
        }
        Ok(Self { runs, folders, agreements, ..Self::default() })
    }

    /// The runs that a study has ratings for, with one agreement over all that were judged in the same way.
    pub fn of_study(folder: &StudyFolder) -> Result<Self> {
        let so_far = study_agreement::of(&folder.run, &folder.study()?)?;
        if so_far.by_protocol.is_empty() {
            return Self::read(std::slice::from_ref(&folder.run.path));
        }
        let mut sources = Self::default();
        let has_several_runs = so_far.by_protocol.iter().flat_map(|agreement| &agreement.runs).count() > 1;
        for AgreementOfRuns { runs: folders, mut saved } in so_far.by_protocol {
            let first = sources.runs.len();
            for folder in &folders {
                let mut run = folder.read()?;
                // A report on several runs names them all over, and tells them apart by these names.
                let title = folder.title();
                if has_several_runs && sources.runs.iter().all(|other| other.name != title) {
                    run.name = title;
                }
                sources.runs.push(run);
            }
            let names: Vec<&str> = sources.runs[first..].iter().map(|run| run.name.as_str()).collect();
            saved.name = names.join(" + ");
            saved.agreement.is_of_several_runs = folders.len() > 1;
            sources.agreements.push(saved);
            sources.folders.extend(folders);
        }
        sources.runs[0].damage = so_far.damage;
        Ok(sources)
    }

    /// Cites the check of the same judge that was made in another run.
    pub fn cite(&mut self, folder: &RunFolder) -> Result<()> {
        let cited = folder.read()?;
        let citation = citing::citation(&cited, current_agreement(folder, &cited)?.as_ref(), &self.runs)?;
        // What could not be read there limits what is cited here.
        if let Some(first) = self.runs.first_mut() {
            first.damage.extend(cited.damage.into_iter().chain(linked_runs::damage(folder)));
        }
        self.citations.push(citation);
        Ok(())
    }

    pub fn present(&mut self, request: &PresentationRequest) -> Result<()> {
        self.presentation = request.checked(&self.runs, &self.folders)?;
        Ok(())
    }

    /// The service's folders have ids for names, which tell a reader nothing. A title that is taken is not used.
    /// A baseline that has been given as `model@run` follows its run.
    pub fn call_runs_by_their_titles(&mut self) {
        for (position, folder) in self.folders.iter().enumerate() {
            let title = folder.title();
            if self.runs.iter().any(|run| run.name == title) {
                continue;
            }
            let run = &mut self.runs[position];
            for agreement in self.agreements.iter_mut().filter(|agreement| agreement.name == run.name) {
                agreement.name.clone_from(&title);
            }
            if let Some(baseline) = &mut self.comparing.baseline
                && let Some(model) = baseline.strip_suffix(&format!("@{}", run.name))
            {
                *baseline = format!("{model}@{title}");
            }
            run.name = title;
        }
    }

    /// Any gate or baseline that is given here stands in place of all the gates that the runs were given.
    pub fn hold_to(&mut self, gates: Gates, comparing: CompareOptions) {
        for run in &mut self.runs {
            let own = &mut run.plan.manifest.gates;
            let max_unscored = gates.max_unscored.or(own.max_unscored);
            if !gates.is_empty() || comparing.baseline.is_some() {
                own.clone_from(&gates);
            }
            own.max_unscored = max_unscored;
        }
        self.gates = gates;
        self.comparing = comparing;
    }

    /// What could not be read of the folders.
    pub fn damage(&self) -> Vec<Notice> {
        self.runs.iter().flat_map(|run| run.damage.iter().cloned()).collect()
    }

    pub fn page(&self, options: ReportOptions, assets: &Assets) -> Result<String> {
        outputs::page(&self.gated_review(&self.scored_runs())?, &self.folders, options, assets)
    }

    pub fn junit(&self, options: ReportOptions) -> Result<Vec<u8>> {
        junit(&self.gated_review(&self.scored_runs())?, options)
    }

    pub fn conclusions(&self) -> Conclusions {
        self.review(&self.scored_runs()).conclusions
    }

    pub fn write(
        &self,
        out: &Path,
        format: ReportFormat,
        options: ReportOptions,
        assets: &Assets,
    ) -> Result<WrittenReport> {
        ensure!(format == ReportFormat::Html || !self.runs.is_empty(), ReportingRefusal::NoRunToExport);
        let runs = self.scored_runs();
        let review = self.gated_review(&runs)?;
        let Rendered { files, to_tell } = self.render(&review, out, format, options, assets)?;

        let is_its_report = |folder: &RunFolder| is_the_same_path(out, &folder.file(folder::REPORT));
        let renews_a_report = format == ReportFormat::Html && self.folders.iter().any(is_its_report);
        if !renews_a_report {
            files.iter().try_for_each(|file| ensure_no_run_owns(&file.path))?;
        } else if let [only_folder] = self.folders.as_slice() {
            only_folder.keep_report_language(options.language)?;
            only_folder.keep_harm_reviews(&runs[0].harm_reviews)?;
        }
        if let Some(parent) = out.parent() {
            fs::create_dir_all(parent).with_context(|| Common::CannotWrite { path: out.to_owned() })?;
        }
        let mut written = Vec::new();
        for RenderedFile { path, bytes } in files {
            replace_file(&path, Survives::ACrash, |file| file.write_all(&bytes))?;
            written.push(path);
        }
        let mut gates = review.gating.findings();
        gates.warnings.extend(review.changes.warnings.into_iter().chain(review.run_cautions));
        let has_given_gates = review.has_given_gates;
        Ok(WrittenReport { files: written, gates, has_given_gates, conclusions: review.conclusions, to_tell })
    }

    fn render(
        &self,
        review: &Review,
        out: &Path,
        format: ReportFormat,
        options: ReportOptions,
        assets: &Assets,
    ) -> Result<Rendered> {
        let main_file = |bytes| RenderedFile { path: out.to_owned(), bytes };
        let one_file = |bytes| Rendered { files: vec![main_file(bytes)], to_tell: None };
        let export_strings = || Strings::load(options.language.unwrap_or_default(), &assets.report_files()?);
        let summary = || export::summary(review.runs, options.without_transcripts);
        let items = || export::items(review.runs, options.without_transcripts);
        Ok(match format {
            ReportFormat::Html => one_file(outputs::page(review, &self.folders, options, assets)?.into_bytes()),
            ReportFormat::Markdown => {
                let strings = &export_strings()?;
                let briefing = Briefing::new(review, options, strings).pointing_to_the_warnings(strings);
                one_file(export::markdown(review, &briefing, strings).into_bytes())
            }
            ReportFormat::Junit => one_file(junit(review, options)?),
            ReportFormat::Xlsx => {
                let briefing = Briefing::new(review, options, &export_strings()?);
                let mut tables = vec![summary(), items(), export::conclusions(&briefing)];
                tables.extend(export::tables_of_harm(review.runs, options.without_transcripts));
                tables.extend(self.ratings(options)?);
                one_file(export::xlsx(&tables)?)
            }
            // A CSV file holds one table, so the items go in a second beside it.
            ReportFormat::Csv => {
                let stem = out.file_stem().unwrap_or_default().to_string_lossy();
                let items_path = out.with_file_name(format!("{stem}-items.csv"));
                let items_file = RenderedFile { path: items_path, bytes: export::csv(&items())? };
                Rendered {
                    files: vec![main_file(export::csv(&summary())?), items_file],
                    to_tell: Some(Briefing::new(review, options, &export_strings()?)),
                }
            }
        })
    }

    fn review<'a>(&'a self, runs: &'a [Scored<'a>]) -> Review<'a> {
        Review::presented(runs, &self.agreements, &self.presentation).citing(&self.citations)
    }

    /// A refusal blames a gate, or else the baseline.
    fn gated_review<'a>(&'a self, runs: &'a [Scored<'a>]) -> Result<Review<'a>> {
        self.review(runs).held_to(&self.gates, &self.comparing).map_err(|refusal| refusal.blaming(Setting::Baseline))
    }

    /// The ratings of the studies that count in the runs, if there are any.
    fn ratings(&self, options: ReportOptions) -> Result<Option<ExportedTable>> {
        let mut drawn = drawn_answers::for_runs(&self.folders)?;
        if options.without_transcripts {
            ratings_table::make_shareable(&mut drawn);
        }
        Ok(Some(ratings_table::table(&drawn)).filter(|table| !table.rows.is_empty()))
    }

    fn scored_runs(&self) -> Vec<Scored<'_>> {
        let mut scored: Vec<Scored> = self.runs.iter().map(StoredRun::score).collect();
        for (run, folder) in scored.iter_mut().zip(&self.folders) {
            run.summary.stopped = folder.ending().and_then(RunEnding::why_stopped);
            run.harm_reviews = reviews::of_run(folder);
        }
        scored
    }
}

/// Writes the folder's report again, in the language that it has, after something was added beside the run.
pub fn refresh(folder: &RunFolder, assets: &Assets) -> Result<()> {
    if !folder.file(folder::MANIFEST).exists() {
        return Ok(());
    }
    let options = ReportOptions { language: folder.report_language(), ..ReportOptions::default() };
    let sources = ReportSources::read(std::slice::from_ref(&folder.path))?;
    sources.write(&folder.file(folder::REPORT), ReportFormat::Html, options, assets)?;
    Ok(())
}

fn junit(review: &Review, options: ReportOptions) -> Result<Vec<u8>> {
    export::junit(review, options.wording(options.language.unwrap_or_default()))
}

fn holds_only_an_agreement(path: &Path) -> bool {
    !path.join(folder::MANIFEST).exists() && path.join(folder::AGREEMENT).exists()
}

/// The saved agreement or, if the raters or the run have gone on since, a fresh one. One with ratings from files cannot
/// be made anew, and is reported as out of date.
fn current_agreement(folder: &RunFolder, run: &StoredRun) -> Result<Option<SavedAgreement>> {
    let saved_path = folder.file(folder::AGREEMENT);
    let is_behind = linked_runs::has_ratings_after(folder, &saved_path);
    let Some(mut saved) = folder.agreement()? else {
        return if is_behind { agree::of_studies(folder, run) } else { Ok(None) };
    };
    saved.name.clone_from(&run.name);

    if is_behind && (saved.of_studies_only || saved.agreement.example) {
        return Ok(agree::of_studies(folder, run)?.or(Some(saved)));
    }
    // Where the studies' ratings no longer match any verdict, the saved agreement stands, with its notice.
    if saved.of_studies_only && OutOfDate::of(&saved, &run.score()).is_some() {
        return Ok(agree::of_studies(folder, run).unwrap_or_default().or(Some(saved)));
    }
    // Copying a folder changes the files' times, so what the studies hold has to decide.
    if is_behind && let Ok(Some(of_studies)) = agree::of_studies(folder, run) {
        let known: FxHashSet<&AnswerKey> = saved.rated.iter().map(|rated| &rated.answer).collect();
        saved.lacks_newer_ratings = of_studies.rated.iter().any(|rated| !known.contains(&rated.answer));
        saved.remarks = of_studies.remarks;
    }
    Ok(Some(saved))
}

kinds! {
    enum ReportingRefusal {
        NoRunToExport => {
            en: "only run folders can be exported; name one",
            zh: "只有评测文件夹才能导出；请指定一个",
        }
    }
}
