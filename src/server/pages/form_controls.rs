//! Words the controls of the form that starts a run, and fills in their choices.

use serde::Serialize;

use crate::domain::notice::Result;
use crate::output::strings::Strings;
use crate::server::run_form::{self, Choices, Control, Input};
use crate::server::state::App;
use crate::server::submission::known_names;

#[derive(Serialize)]
pub struct ShownSection {
    heading: Option<String>,
    controls: Vec<ShownControl>,
}

#[derive(Serialize)]
struct ShownControl {
    /// The template has markup for each kind.
    kind: &'static str,
    name: &'static str,
    label: &'static str,
    hint: Option<String>,
    choices: Vec<ShownChoice>,
}

#[derive(Serialize)]
struct ShownChoice {
    value: String,
    label: String,
}

pub fn sections(app: &App, strings: &Strings) -> Result<Vec<ShownSection>> {
    let mut sections = Vec::new();
    for section in run_form::SECTIONS {
        let controls = section.controls.iter().map(|control| shown(control, app, strings)).collect::<Result<_>>()?;
        sections.push(ShownSection { heading: section.heading.map(|key| strings.owned(key)), controls });
    }
    Ok(sections)
}

fn shown(control: &Control, app: &App, strings: &Strings) -> Result<ShownControl> {
    let name = control.field();
    let words_for = |part: &str| strings.all().get(&format!("form_{name}_{part}")).cloned();

    let mut choices = Vec::new();
    if let Input::OneOrNone(_) = control.input {
        let label = words_for("unset").unwrap_or_else(|| strings.owned("form_unset"));
        choices.push(ShownChoice { value: String::new(), label });
    }
    if let Input::One(offered) | Input::OneOrNone(offered) | Input::Several(offered) = control.input {
        for value in values(offered, app)? {
            let label = match offered {
                Choices::Models | Choices::Judges => strings.judge(&value).to_owned(),
                Choices::Tasks | Choices::Rubrics | Choices::Words(_) => {
                    words_for(&value).unwrap_or_else(|| value.clone())
                }
            };
            choices.push(ShownChoice { value, label });
        }
    }
    let label = control.setting.label(strings.language).unwrap_or(name);
    Ok(ShownControl { kind: kind_of(control.input), name, label, hint: words_for("hint"), choices })
}

fn kind_of(input: Input) -> &'static str {
    match input {
        Input::File => "file",
        Input::Files => "files",
        Input::Text => "text",
        Input::Lines => "lines",
        Input::WholeNumber => "numeric",
        Input::Number => "decimal",
        Input::Tick => "tick",
        Input::One(_) | Input::OneOrNone(_) => "select",
        Input::Several(_) => "ticks",
    }
}

fn values(choices: Choices, app: &App) -> Result<Vec<String>> {
    Ok(match choices {
        Choices::Tasks => known_names::tasks(app)?.into_iter().collect(),
        Choices::Models => app.pool.config.model_names().map(str::to_owned).collect(),
        Choices::Judges => known_names::judges(app).map(str::to_owned).collect(),
        Choices::Rubrics => app.assets().rubric_names(),
        Choices::Words(words) => words.iter().map(|word| (*word).to_owned()).collect(),
    })
}
