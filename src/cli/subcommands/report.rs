//! `report`.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::report_pairs::{self, PairsRefusal};
use crate::analysis::conclusions::Conclusions;
use crate::analysis::preferences::Margin;
use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::flags::language::LanguageFlag;
use crate::cli::flags::presentation::PresentationFlags;
use crate::cli::flags::report_gates::ReportGateFlags;
use crate::cli::flags::{gates, values};
use crate::cli::tables::conclusions::show_briefing;
use crate::commands::own_files::assets_beside;
use crate::commands::reporting::{ReportFormat, ReportSources};
use crate::domain::notice::{Language, Listed, Notice, Result, ensure, kinds};
use crate::output::report::ReportOptions;
use crate::store::folder::RunFolder;

const EXAMPLES: &str = "Examples:
  clinjudge report runs/demo --lang en --out report.html
  clinjudge report runs/week-* --trend
  clinjudge report runs/exam runs/cases --title 选型评测 --model-name qwen=通义千问
  clinjudge report runs/june runs/july --out results.xlsx";

/// Make one self-contained HTML report from run folders, or export their results; no model is called
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct ReportCommand {
    /// Run folders, or folders that `agree` wrote; a run may still be going
    #[arg(value_name = "DIR", required = true)]
    runs: Vec<PathBuf>,
    /// [default: that of the cases; en for an export]
    #[arg(long)]
    lang: Option<LanguageFlag>,
    /// [default: report.html, in the run folder if there is only one]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// [default: by the extension of --out, or html]
    #[arg(long)]
    format: Option<FormatFlag>,
    /// With --format pairs, the least by which the chosen answer leads: in points, or a percentage of the scale
    #[arg(long, value_name = "POINTS|PERCENT", default_value = "10%", value_parser = values::margin)]
    min_margin: Margin,
    #[command(flatten)]
    presentation: PresentationFlags,
    /// Leave out all case text, answers, reasons and comments, for sharing outside the hospital
    #[arg(long)]
    no_transcripts: bool,
    /// Cite this other run's check of the same judge against people; repeat for several
    #[arg(long, value_name = "DIR")]
    validation: Vec<PathBuf>,
    /// Your own templates are looked for in reports/ beside it [default: ./clinjudge.toml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    gates: ReportGateFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatFlag {
    Html,
    /// The summary, and the items in a second file
    Csv,
    /// The summary, the items, the conclusions and the doctors' ratings, a sheet each
    Xlsx,
    /// The conclusions, the leaderboards and the warnings
    #[value(alias = "markdown")]
    Md,
    /// The gates, the must-pass cases and the tests against the baseline, for CI
    #[value(alias = "xml")]
    Junit,
    /// A better and a worse answer to the same messages, for TRL and LLaMA-Factory
    #[value(alias = "jsonl")]
    Pairs,
}

/// What `--json` prints.
#[derive(Serialize)]
struct ReportDocument<'a> {
    report: &'a str,
    files: &'a [String],
    warnings: &'a [Notice],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    failed_gates: &'a [Notice],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    untested: &'a [Notice],
    #[serde(flatten)]
    conclusions: &'a Conclusions,
}

impl ReportCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        if !matches!(self.format(), Some(ReportFormat::Html | ReportFormat::Markdown)) {
            self.presentation.ensure_none_is_given()?;
        }
        let Some(format) = self.format() else { return self.export_pairs(console) };
        let assets = assets_beside(self.config.as_deref())?;
        let out = self.out.clone().unwrap_or_else(|| self.default_path(format));
        let options = ReportOptions {
            language: self.lang.map(Language::from),
            without_transcripts: self.no_transcripts,
            ..ReportOptions::default()
        };
        let mut sources = ReportSources::read(&self.runs)?;
        sources.hold_to(self.gates.gates(), self.gates.comparing());
        for path in &self.validation {
            sources.cite(&RunFolder::new(path))?;
        }
        sources.present(&self.presentation.request())?;
        let written = sources.write(&out, format, options, &assets)?;
        match &written.to_tell {
            // The damage is among its warnings.
            Some(briefing) => show_briefing(briefing, console),
            None => console.warn_of_all(&sources.damage()),
        }

        let mut warnings = sources.damage();
        if written.has_given_gates {
            console.warn_of_all(&written.gates.warnings);
            warnings.extend_from_slice(&written.gates.warnings);
        }

        let files: Vec<String> = written.files.iter().map(|path| path.display().to_string()).collect();
        if console.wants_json() {
            console.show_json(&ReportDocument {
                report: &files[0],
                files: &files,
                warnings: &warnings,
                failed_gates: &written.gates.failures,
                untested: &written.gates.untested,
                conclusions: &written.conclusions,
            });
        } else {
            console.show(&ReportLine::Wrote { files: Listed::all(files) });
        }
        // Only a gate that is given here makes the command one that can fail a build.
        if written.has_given_gates { Ok(gates::conclude(&written.gates, console)) } else { Ok(Exit::Done) }
    }

    fn export_pairs(&self, console: Console) -> Result<Exit> {
        ensure!(!self.no_transcripts, PairsRefusal::WithoutTranscripts);
        ensure!(self.gates.gates().is_empty() && self.gates.comparing().baseline.is_none(), PairsRefusal::WithGates);
        let out = self.out.clone().unwrap_or_else(|| self.beside_the_runs(report_pairs::DEFAULT_FILE));
        report_pairs::export(&self.runs, &out, self.min_margin, console)
    }

    /// Returns `None` for pairs, which are data to train on and no report.
    fn format(&self) -> Option<ReportFormat> {
        Some(match self.format.or_else(|| self.format_by_extension()) {
            Some(FormatFlag::Html) | None => ReportFormat::Html,
            Some(FormatFlag::Csv) => ReportFormat::Csv,
            Some(FormatFlag::Xlsx) => ReportFormat::Xlsx,
            Some(FormatFlag::Md) => ReportFormat::Markdown,
            Some(FormatFlag::Junit) => ReportFormat::Junit,
            Some(FormatFlag::Pairs) => return None,
        })
    }

    fn format_by_extension(&self) -> Option<FormatFlag> {
        let extension = self.out.as_ref()?.extension()?.to_str()?;
        let ignore_case = true;
        FormatFlag::from_str(extension, ignore_case).ok()
    }

    fn default_path(&self, format: ReportFormat) -> PathBuf {
        // The run's own report is written again when it resumes, so one for sharing must not have its name.
        let stem = if self.no_transcripts { "report-no-transcripts" } else { "report" };
        self.beside_the_runs(&format!("{stem}.{}", format.extension()))
    }

    fn beside_the_runs(&self, name: &str) -> PathBuf {
        match self.runs.as_slice() {
            [only_run] => only_run.join(name),
            _ => PathBuf::from(name),
        }
    }
}

kinds! {
    enum ReportLine {
        Wrote { files: Listed } => {
            en: "Report: {files}",
            zh: "报告：{files}",
        }
    }
}
