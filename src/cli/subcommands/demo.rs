//! `demo`: the whole job offline, on the bundled model-written examples.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;

use crate::cli::console::Console;
use crate::cli::exit::Exit;
use crate::cli::flags::language::LanguageFlag;
use crate::cli::{evaluation, progress, tables};
use crate::client::event::Listener;
use crate::commands::agree::{self, AgreementRequest};
use crate::commands::reporting;
use crate::domain::manifest::LEXICAL;
use crate::domain::notice::{Language, Refusal, Result, kinds};
use crate::input::Origin;
use crate::run::{Candidates, Request, scripted};
use crate::settings::assets::Assets;
use crate::settings::config::Config;
use crate::store::folder::{self, RunFolder};

const CASES: Origin =
    Origin::Bundled { name: "cases.json", bytes: include_bytes!("../../../examples/demo/cases.json") };
const ANSWERS: Origin =
    Origin::Bundled { name: "answers.jsonl", bytes: include_bytes!("../../../examples/demo/answers.jsonl") };
const RATINGS: Origin =
    Origin::Bundled { name: "ratings.csv", bytes: include_bytes!("../../../examples/demo/ratings.csv") };

const CONSULTATION_CASES: Origin =
    Origin::Bundled { name: "cases.csv", bytes: include_bytes!("../../../examples/demo/consultations/cases.csv") };
const CONSULTATION_MODELS: &str = include_str!("../../../examples/demo/consultations/models.toml");
const CONSULTATION_SCRIPT: &str = include_str!("../../../examples/demo/consultations/script.json");

const EXAMPLES: &str = "Example:
  clinjudge demo --lang en";

/// Grade bundled examples, with no key and no network
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct DemoCommand {
    /// The run folder
    #[arg(long, value_name = "DIR", default_value = "runs/demo")]
    out: PathBuf,
    /// The report's language [default: zh, as the cases are]
    #[arg(long)]
    lang: Option<LanguageFlag>,
}

impl DemoCommand {
    pub fn execute(self, console: Console) -> Result<Exit> {
        let finished = evaluation::carry_out(&self.request(), console)?;
        let against_ratings = AgreementRequest::new(vec![RATINGS], vec![finished.folder.path.clone()]);
        let (checked, folder) = agree::agree(&against_ratings, &progress::listener(console))?;
        let agreement = checked.saved.agreement;
        reporting::refresh(&folder, &Assets::new(None))?;
        let consultations = self.play_the_consultations()?;

        evaluation::show_summary(&finished, console);
        let exit = evaluation::conclude(&finished, console);
        if !console.wants_json() {
            console.show_after_blank_line(&DemoLine::CanTheJudgeBeTrusted);
            tables::agreement::show_judge(&agreement.results, console);
            tables::agreement::explain_stand_ins(&agreement.results, console);
        }
        console.show_beside_json(&DemoLine::Consultations { report: consultations.file(folder::REPORT) });
        console.show_beside_json(&DemoLine::NextSteps);
        Ok(exit)
    }

    /// They have a run folder of their own inside the demo's. Its report has their warnings.
    fn play_the_consultations(&self) -> Result<RunFolder> {
        let doctors = Candidates::Asked(vec!["demo-thorough".to_owned(), "demo-hasty".to_owned()]);
        let mut request = Request::new("consultation", Some(CONSULTATION_CASES), doctors);
        request.consulting.patient = Some("demo-patient".to_owned());
        request.judging.judges = vec!["demo-judge".to_owned()];
        request.results.folder = Some(self.out.join("consultations"));
        request.results.language = self.lang.map(Language::from);
        request.results.command = "clinjudge demo".to_owned();
        let config = Config::parse("models.toml", CONSULTATION_MODELS)?;
        let script = serde_json::from_str(CONSULTATION_SCRIPT).map_err(Refusal::from_defect)?;
        let deaf: Listener = Arc::new(drop);
        scripted::run(&request, &config, &script, &deaf)
    }

    fn request(&self) -> Request {
        let candidates = Candidates::Supplied { files: vec![ANSWERS], name: None };
        let mut request = Request::new("cmb-clin", Some(CASES), candidates);
        request.judging.judges = vec![LEXICAL.to_owned()];
        request.results.folder = Some(self.out.clone());
        request.results.language = self.lang.map(Language::from);
        request.results.command = "clinjudge demo".to_owned();
        request
    }
}

kinds! {
    enum DemoLine {
        CanTheJudgeBeTrusted => {
            en: "Can that judge be trusted? `agree` checks it against ratings: here model-labelled examples, not \
                 doctors'.",
            zh: "这个评审可信吗？`agree` 用评分来核对它：这里用的是由模型标注的示例评分，不是医生给出的。",
        }
        Consultations { report: PathBuf } => {
            en: "\nA few model-written consultations, in which the model has to ask before it diagnoses: {report}",
            zh: "\n另有几段由模型撰写的问诊示例（模型须先问诊再下诊断）：{report}",
        }
        NextSteps => {
            en: "
To grade real models:
  clinjudge init     writes clinjudge.toml; put your endpoints and models in it
  clinjudge run cmb-clin --data cases.json --model qwen --judge deepseek --dry-run
Leave out --dry-run once the cost looks right.",
            zh: "
评测真实的模型：
  clinjudge init     生成 clinjudge.toml；请在其中填写端点和模型
  clinjudge run cmb-clin --data cases.json --model qwen --judge deepseek --dry-run
确认费用合适后，去掉 --dry-run 即可。",
        }
    }
}
