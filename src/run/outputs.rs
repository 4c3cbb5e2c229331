//! Writes the files that are derived from a run's records.

use anyhow::Result;

use crate::assets::Assets;
use crate::folder::{self, Folder};
use crate::report::{self, Language};
use crate::score::Scored;

pub fn write(folder: &Folder, run: &Scored, assets: &Assets, language: Option<Language>) -> Result<()> {
    let Scored { plan, items, summary, .. } = run;
    folder.write(folder::SUMMARY, |file| {
        serde_json::to_writer_pretty(&mut *file, summary)?;
        writeln!(file)
    })?;
    let protocol = plan.manifest.protocol();
    folder.write(folder::ITEMS, |file| {
        items.iter().try_for_each(|item| {
            serde_json::to_writer(&mut *file, &item.line(&plan.manifest, &protocol))?;
            writeln!(file)
        })
    })?;
    let page = report::render(std::slice::from_ref(run), language, &assets.report_files()?)?;
    folder.write(folder::REPORT, |file| file.write_all(page.as_bytes()))
}
