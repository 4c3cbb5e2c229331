//! Lists the files in a folder.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::format::limits::MOST_FILES;

/// The sorted names of the files at most `depth` levels down, relative to the folder and with `/`. Hidden folders and
/// folders that cannot be read are passed over. The list stops at one more than `MOST_FILES`.
pub fn names_under(folder: &Path, depth: usize) -> Vec<String> {
    let walk = WalkDir::new(folder).min_depth(1).max_depth(depth).follow_links(true);
    let mut names = Vec::new();
    for entry in walk.into_iter().filter_entry(|entry| !is_a_hidden_folder(entry)) {
        let Some(path) = file_path(entry) else { continue };
        let Ok(relative) = path.strip_prefix(folder) else { continue };
        let parts: Vec<_> = relative.iter().map(|part| part.to_string_lossy()).collect();
        names.push(parts.join("/"));
        if names.len() > MOST_FILES {
            break;
        }
    }
    names.sort();
    names
}

fn is_a_hidden_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_dir() && entry.file_name().as_encoded_bytes().starts_with(b".")
}

fn file_path(entry: Result<DirEntry, walkdir::Error>) -> Option<PathBuf> {
    match entry {
        Ok(entry) if entry.file_type().is_dir() => None,
        Ok(entry) => Some(entry.into_path()),
        // A broken link is listed, so that opening it tells the user what is wrong.
        Err(error) if error.depth() > 0 => error.path().filter(|path| !path.is_dir()).map(Path::to_owned),
        Err(_) => None,
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::names_under;

    #[test]
    fn hidden_folders_and_deeper_files_are_left_out() {
        let temporary = tempfile::tempdir().unwrap();
        let root = temporary.path().join(".hidden-itself");
        for name in ["b.json", ".a", "task/dev.json", "task/deeper/dev.json", ".git/dev.json"] {
            let path = root.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        assert_eq!(names_under(&root, 2), [".a", "b.json", "task/dev.json"]);
        assert!(names_under(&root.join("absent"), 2).is_empty());
    }

    #[cfg(unix)]
    #[test]
    fn a_broken_link_is_listed() {
        let folder = tempfile::tempdir().unwrap();
        std::os::unix::fs::symlink("absent", folder.path().join("dev.json")).unwrap();
        assert_eq!(names_under(folder.path(), 1), ["dev.json"]);
    }
}
