//! Output files, which are checked before the work and replaced whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, ensure};
use same_file::Handle;
use tempfile::NamedTempFile;

use super::descriptor::Descriptor;

/// A path that was found fit to write to.
#[derive(Debug)]
pub struct Destination {
    typed: PathBuf,
    /// The file behind any links.
    real: PathBuf,
    /// A file that is already open is added to, since replacing it would lose its lines.
    open_as: Option<Descriptor>,
}

/// Hands out destinations, none of which is an input or another destination.
pub struct Outputs<'a> {
    inputs: Vec<&'a Path>,
    taken: Vec<PathBuf>,
}

impl<'a> Outputs<'a> {
    /// Protects `inputs`, among which `-` is standard input.
    pub fn beside(inputs: impl IntoIterator<Item = &'a Path>) -> Self {
        Self { inputs: inputs.into_iter().collect(), taken: Vec::new() }
    }

    /// Checks the value of a flag such as `--out`.
    pub fn file(&mut self, path: Option<&Path>) -> anyhow::Result<Option<Destination>> {
        let check = |path: &Path| {
            self.check(path).with_context(|| format!("cannot write {}", path.display()))
        };
        path.map(check).transpose()
    }

    /// Checks the value of `--plot`.
    pub fn plot(&mut self, path: Option<&Path>) -> anyhow::Result<Option<Destination>> {
        let is_svg =
            path.and_then(Path::extension).is_none_or(|end| end.eq_ignore_ascii_case("svg"));
        ensure!(is_svg, "--plot writes SVG, so give a name that ends in .svg");
        self.file(path)
    }

    fn check(&mut self, path: &Path) -> anyhow::Result<Destination> {
        ensure!(path != Path::new("-"), "give a file's name");
        let ends_as_folder = path.to_string_lossy().ends_with(path::is_separator);
        ensure!(!path.is_dir() && !ends_as_folder, "it is a folder");
        ensure!(!(path.is_file() && self.is_input(path)), "it is an input, and would be lost");
        let open_as = Descriptor::behind(path);
        let mut destination = Destination { typed: path.into(), real: path.into(), open_as };
        if destination.is_stream() || open_as.is_some() {
            return Ok(destination);
        }
        destination.real = if path.exists() {
            ensure!(!path.metadata()?.permissions().readonly(), "it is read-only");
            path.canonicalize()?
        } else {
            let path = path::absolute(path)?;
            let (folder, name) = path.parent().zip(path.file_name()).context("it names no file")?;
            folder.canonicalize().context("its folder cannot be opened")?.join(name)
        };
        ensure!(!self.taken.contains(&destination.real), "two outputs have that name");
        destination.draft()?;
        self.taken.push(destination.real.clone());
        Ok(destination)
    }

    fn is_input(&self, path: &Path) -> bool {
        let Ok(output) = Handle::from_path(path) else { return false };
        self.inputs.iter().any(|&input| match input.to_str() {
            Some("-") => Handle::stdin().is_ok_and(|input| input == output),
            // Opening a named pipe would use up what it holds.
            _ => input.is_file() && Handle::from_path(input).is_ok_and(|input| input == output),
        })
    }
}

impl Destination {
    /// Replaces the file with what `fill` writes. If anything fails, the old file stays whole.
    pub fn write(
        &self,
        fill: impl FnOnce(&mut dyn Write) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        let fill = |file: &mut dyn Write| {
            let mut writer = BufWriter::new(file);
            fill(&mut writer)?;
            anyhow::Ok(writer.flush()?)
        };
        let replace = || {
            let open = |append| File::options().write(true).append(append).open(&self.real);
            match self.open_as {
                // Through the stream itself, so that what it prints next comes after this.
                Some(Descriptor::Stdout) => return fill(&mut io::stdout().lock()),
                Some(Descriptor::Stderr) => return fill(&mut io::stderr().lock()),
                Some(Descriptor::Other) => return fill(&mut open(true)?),
                None if self.is_stream() => return fill(&mut open(false)?),
                None => {}
            }
            let draft = self.draft()?;
            if let Ok(old) = fs::metadata(&self.real) {
                draft.as_file().set_permissions(old.permissions())?;
            }
            fill(&mut draft.as_file())?;
            draft.as_file().sync_all()?;
            draft.persist(&self.real).map_err(|failure| failure.error)?;
            Ok(())
        };
        replace().with_context(|| format!("cannot write {}", self.typed.display()))
    }

    /// The same, for a text that `make` gives.
    pub fn write_text(
        &self,
        make: impl FnOnce() -> stagefit::Result<String>,
    ) -> anyhow::Result<()> {
        self.write(|out| Ok(out.write_all(make()?.as_bytes())?))
    }

    /// Whether it is a pipe or a device, which is written to and never replaced.
    fn is_stream(&self) -> bool {
        self.real.exists() && !self.real.is_file()
    }

    fn draft(&self) -> io::Result<NamedTempFile> {
        let folder = self.real.parent().unwrap_or(Path::new("."));
        tempfile::Builder::new().prefix(".stagefit").make_in(folder, |path| File::create_new(path))
    }
}
