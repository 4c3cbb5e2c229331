//! `--column`, for every command that reads the user's files.

use clap::Args;

#[derive(Args)]
pub struct ColumnFlags {
    /// Where one of our columns stands in a file, such as answers.answer=result.outputs.0.text. ROLE is data, answers,
    /// key, human or judged; SOURCE is a header or a dotted path; repeat for several
    #[arg(long = "column", value_name = "ROLE.NAME=SOURCE")]
    pub columns: Vec<String>,
}
