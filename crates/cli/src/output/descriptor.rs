//! Finds a file that the command was started with open, as a log is after `>> log.txt`.

use std::path::Path;

use same_file::Handle;

/// The way in which a file is already open for writing.
#[derive(Debug, Clone, Copy)]
pub enum Descriptor {
    Stdout,
    Stderr,
    Other,
}

impl Descriptor {
    /// The descriptor that writes to the regular file at `path`, under any of its names.
    pub fn behind(path: &Path) -> Option<Self> {
        // Opening a named pipe would wait for its other end.
        path.is_file().then_some(())?;
        let file = Handle::from_path(path).ok();
        let is = |stream: std::io::Result<Handle>| file.is_some() && stream.ok() == file;
        if is(Handle::stdout()) {
            Some(Self::Stdout)
        } else if is(Handle::stderr()) {
            Some(Self::Stderr)
        } else {
            is_open_for_writing(path).then_some(Self::Other)
        }
    }
}

#[cfg(unix)]
fn is_open_for_writing(path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    let identity = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
    let mut descriptors = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    // An entry's own permissions tell how it was opened.
    descriptors.any(|entry| {
        identity(&entry.path()).is_some_and(|open| Some(open) == identity(path))
            && entry.metadata().is_ok_and(|entry| !entry.permissions().readonly())
    })
}

#[cfg(not(unix))]
fn is_open_for_writing(_: &Path) -> bool {
    false
}
