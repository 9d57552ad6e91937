//! The flags that name the input.

use anyhow::{Context, bail, ensure};
use std::path::{Path, PathBuf};

const MAX_FILES: usize = 10_000;

#[derive(clap::Args, Clone, Debug, Default)]
pub struct Inputs {
    /// A YAML or JSON file, a folder of them, or - for standard input
    #[arg(short = 'f', long = "filename", value_name = "FILE", required = true, num_args = 1)]
    pub files: Vec<PathBuf>,
    /// Read the folders inside a folder too
    #[arg(short = 'R', long)]
    pub recursive: bool,
    /// The value of a Template's parameter
    #[arg(short = 'p', long = "param", value_name = "KEY=VALUE")]
    pub params: Vec<String>,
    /// A file of KEY=VALUE lines; -p wins over it
    #[arg(long = "param-file", value_name = "FILE")]
    pub param_files: Vec<PathBuf>,
    /// The image that an image stream tag stands for
    #[arg(long = "image", value_name = "NAME:TAG=REF")]
    pub images: Vec<String>,
}

impl Inputs {
    /// The files to read, with those of each folder in order of name.
    pub(crate) fn paths(&self) -> anyhow::Result<Vec<PathBuf>> {
        let from_stdin = self.files.iter().chain(&self.param_files).filter(|path| *path == Path::new("-"));
        ensure!(from_stdin.count() <= 1, "standard input (-) can be read only once");
        let mut paths = Vec::new();
        for path in &self.files {
            if path.starts_with("http:") || path.starts_with("https:") {
                bail!("{} is a URL: download it first, or pipe it to -f -", path.display());
            } else if path.is_dir() {
                let before = paths.len();
                self.list(path, &mut paths)?;
                let hint = if self.recursive { "" } else { "; pass -R to read the folders inside it" };
                ensure!(paths.len() > before, "{} has no .yaml, .yml or .json file{hint}", path.display());
            } else {
                paths.push(path.clone());
            }
        }
        Ok(paths)
    }

    fn list(&self, folder: &Path, paths: &mut Vec<PathBuf>) -> anyhow::Result<()> {
        let entries = std::fs::read_dir(folder).and_then(|entries| entries.collect::<Result<Vec<_>, _>>());
        let mut entries = entries.with_context(|| format!("cannot read {}", folder.display()))?;
        entries.retain(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
        entries.sort_by_key(|entry| entry.file_name());
        for path in entries.iter().map(|entry| entry.path()) {
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            if path.is_dir() {
                // A link could lead back up.
                if self.recursive && !path.is_symlink() {
                    self.list(&path, paths)?;
                }
            } else if ["yaml", "yml", "json"].iter().any(|known| extension == *known) {
                paths.push(path);
            }
            ensure!(paths.len() <= MAX_FILES, "the input has more than the limit of {MAX_FILES} files");
        }
        Ok(())
    }
}

/// A file's name in messages.
pub(crate) fn display(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".into() } else { path.display().to_string() }
}
