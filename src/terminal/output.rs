//! Results go to standard output or a file, and everything else to standard error.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use anstream::{AutoStream, ColorChoice};
use tripline_core::input::InputError;
use tripline_report::{Document, inert, screen};

use crate::error::Error;

pub const WRITE_FIX: &str = "check the path, its permissions and the free space";

static LINES_TOLD: AtomicUsize = AtomicUsize::new(0);

pub fn print(write: impl FnOnce(&mut dyn Write) -> Result<(), Error>) -> Result<(), Error> {
    print_to(io::stdout().lock(), write)
}

/// A reader that closes the pipe early is no error, and must not change the exit code.
fn print_to(
    stdout: impl Write,
    write: impl FnOnce(&mut dyn Write) -> Result<(), Error>,
) -> Result<(), Error> {
    match write_buffered(stdout, write) {
        Err(Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// In colour on a terminal, unless `NO_COLOR` is set.
pub fn print_document(document: &Document) -> Result<(), Error> {
    match AutoStream::choice(&io::stdout()) {
        ColorChoice::Never => print(|out| Ok(document.write_text(out)?)),
        // This stream also speaks to a Windows console that takes no escapes.
        choice => print_to(AutoStream::new(io::stdout().lock(), choice), |out| {
            Ok(document.write_in_colour(out)?)
        }),
    }
}

/// Writes to `file`, or prints. An older file stays whole until the new one is.
pub fn save_or_print(
    file: Option<&Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<(), Error>,
) -> Result<(), Error> {
    let Some(file) = file.filter(|file| *file != Path::new("-")) else {
        return print(write);
    };
    let unwritable = |error: io::Error| {
        InputError::new(format!("cannot write it: {error}"), WRITE_FIX).at(file.display())
    };
    if is_database(file) {
        return Err(InputError::new(
            "this is a run, and is never overwritten",
            "name another file",
        )
        .at(file.display())
        .into());
    }
    save(file, write).map_err(|error| match error {
        Error::Output(error) => unwritable(error).into(),
        other => other,
    })
}

fn save(file: &Path, write: impl FnOnce(&mut dyn Write) -> Result<(), Error>) -> Result<(), Error> {
    // Renaming would replace a device, pipe or link and not write through it.
    if file.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        return write_buffered(File::create(file)?, write);
    }
    // Made like any other file, since a temporary one could be read by its owner alone.
    let folder = file.parent().unwrap_or(file);
    let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Ok(older) = file.metadata() {
        draft.as_file().set_permissions(older.permissions())?;
    }
    write_buffered(draft.as_file(), write)?;
    draft.persist(file).map_err(io::Error::from)?;
    Ok(())
}

fn write_buffered(
    to: impl Write,
    write: impl FnOnce(&mut dyn Write) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut out = BufWriter::new(to);
    write(&mut out)?;
    Ok(out.flush()?)
}

/// A file that is there already is left alone, and must hold just this, as from an earlier start.
pub fn save_new(file: &Path, content: &[u8], fix: &str) -> Result<(), Error> {
    if file.symlink_metadata().is_err() {
        make_folder(file.parent().unwrap_or(file))?;
        save_or_print(Some(file), |out| Ok(out.write_all(content)?))
    } else if std::fs::read(file).is_ok_and(|found| found == content) {
        Ok(())
    } else {
        Err(
            InputError::new("it is already there, and is never overwritten", fix)
                .at(file.display())
                .into(),
        )
    }
}

pub fn is_database(file: &Path) -> bool {
    let mut start = [0; 15];
    file.is_file()
        && File::open(file)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok()
        && &start == b"SQLite format 3"
}

/// A line for the person at the terminal.
pub fn tell(text: impl Display) {
    LINES_TOLD.fetch_add(1, Ordering::Relaxed);
    let _ = writeln!(io::stderr(), "{}", inert::line(&text.to_string()));
}

/// A paragraph for the person at the terminal, on as many lines as it takes.
pub fn tell_wrapped(text: &str) {
    screen::wrap_whole("", text).into_iter().for_each(tell);
}

/// How much of the screen has been taken by what this command has told.
pub fn lines_told() -> usize {
    LINES_TOLD.load(Ordering::Relaxed)
}

/// A command to paste, on a line of its own if it does not fit behind what it is for.
pub fn tell_command(purpose: &str, command: &str) {
    let line = format!("{purpose}: {command}");
    if line.chars().count() <= screen::COLUMNS {
        return tell(line);
    }
    tell(format_args!("{purpose}:"));
    tell(format_args!("  {command}"));
}

/// An error that ends the command, or only a warning, with its fix on a line of its own.
pub fn tell_error(label: &str, error: &Error) {
    let _ = writeln!(
        io::stderr(),
        "{label}: {}",
        inert::block(&error.to_string())
    );
}

/// A word of a command that we suggest, so that the command can be pasted into a shell.
pub fn quoted(word: impl Display) -> String {
    let word = word.to_string();
    shlex::try_quote(&word).map_or_else(|_| word.clone(), String::from)
}

/// The same for a path, which must not be taken for a flag.
pub fn quoted_path(path: &Path) -> String {
    match path.to_string_lossy() {
        text if text.starts_with('-') => quoted(format_args!("./{text}")),
        text => quoted(text),
    }
}

pub fn make_folder(folder: &Path) -> Result<(), InputError> {
    std::fs::create_dir_all(folder).map_err(|error| {
        InputError::new(format!("cannot make it: {error}"), WRITE_FIX).at(folder.display())
    })
}

/// The name of the format that a file's ending suggests.
pub fn format_of(file: &Path) -> String {
    let ending = file
        .extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase();
    if ending == "xml" {
        "junit".into()
    } else {
        ending
    }
}
