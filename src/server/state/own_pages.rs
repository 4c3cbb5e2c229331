//! Decides which of a user's own templates and scripts of the pages are used.
//!
//! These work only with the server that they were written for: one of the first release would lose a rater's entries.

use indexmap::IndexMap;

use crate::domain::notice::{Result, Words, kinds};
use crate::settings::assets::Assets;

/// A user's file says with these words that it was made from the present pages.
const MARK: &str = "clinjudge pages 2";

/// Every file of `reports/` by name, with the built-in one in place of a page that does not have the mark.
pub fn files_to_use(assets: &Assets) -> Result<IndexMap<String, String>> {
    let mut files = assets.report_files()?;
    for (name, built_in) in Assets::new(None).report_files()? {
        let is_a_pages_logic = name.starts_with("pages/") && !name.ends_with(".css");
        let own = &mut files[name.as_str()];
        if is_a_pages_logic && *own != built_in && !own.contains(MARK) {
            *own = built_in;
            tracing::warn!(warning = OwnPageWarning::PassedOver { name, mark: MARK }.english());
        }
    }
    Ok(files)
}

kinds! {
    enum OwnPageWarning {
        PassedOver { name: String, mark: &'static str } => {
            en: "your reports/{name} is not used, because the pages have changed since the first release; make it \
                 anew from the built-in file, and write `{mark}` in a comment in it",
            zh: "未使用你的 reports/{name}，因为页面在首个版本之后有了改动；请以内置文件为基础重新修改，\
                 并在其中的注释里写上 `{mark}`",
        }
    }
}
