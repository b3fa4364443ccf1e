//! `report`.

use std::fs;
use std::path::{self, Path, PathBuf};

use clap::{Args, ValueEnum};

use super::sources::{self, has_cells};
use crate::cli::output;
use crate::error::{Error, Result};
use crate::plan::selection::{Named, Selection};
use crate::record::{Conclusion, Record};
use crate::report::markdown::Book;
use crate::report::seal::{self, sealed};
use crate::report::select::select;
use crate::report::{html, junit, markdown};
use crate::{file, save};

#[derive(Args)]
pub struct ReportArgs {
    /// Record files, or folders of them
    #[arg(value_name = "RECORD", required = true)]
    records: Vec<PathBuf>,
    /// Only cases whose id contains this
    #[arg(long)]
    filter: Option<String>,
    /// Take --filter as a whole id
    #[arg(long, requires = "filter")]
    exact: bool,
    /// Only cases whose topic contains this
    #[arg(long, value_name = "WORDS")]
    topic: Option<String>,
    /// Only this shell, or this version of it; repeatable
    #[arg(long = "shell", value_name = "NAME[@VERSION]")]
    shells: Vec<String>,
    /// Only this via, such as command, file or hosts; repeatable
    #[arg(long = "via", value_name = "VIA", allow_hyphen_values = true)]
    vias: Vec<String>,
    /// The matrix that defines a group of vias [default: ./matrix.toml, or else the built-in one]
    #[arg(long, value_name = "FILE", requires = "vias")]
    matrix: Option<PathBuf>,
    /// The kind of report [default: by the extension of --out, or else markdown]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Page>,
    /// Write to this file, and create its folder [default: -, which is standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// With --out NAME.md, write an index there and a Markdown page for each topic in NAME/
    #[arg(long, requires = "out")]
    by_topic: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Page {
    #[value(alias = "md")]
    Markdown,
    Html,
    Junit,
}

impl ReportArgs {
    fn format(&self) -> Page {
        let extension = self.out.as_ref().and_then(|path| path.extension()).unwrap_or_default();
        self.format.unwrap_or(match extension.to_ascii_lowercase().to_str() {
            Some("html" | "htm") => Page::Html,
            Some("xml") => Page::Junit,
            _ => Page::Markdown,
        })
    }

    /// The file to write. `None` is standard output.
    fn file(&self) -> Result<Option<&Path>> {
        let Some(path) = self.out.as_deref() else { return Ok(None) };
        // `Path` forgets a final separator.
        let text = path.to_string_lossy();
        let name = text.rsplit(path::is_separator).next().unwrap_or_default();
        if matches!(name, "" | "." | "..") || (path.is_dir() && text != "-") {
            let example = path.join("exit-codes.md");
            return Err(Error::new(format!("--out names a file, and {text} is a folder"))
                .help(format!("write --out {}", example.display())));
        }
        Ok(Some(path).filter(|_| text != "-" || self.by_topic))
    }
}

pub fn report(args: &ReportArgs) -> Result<Conclusion> {
    let format = args.format();
    if args.by_topic && format != Page::Markdown {
        let help = match args.format {
            Some(_) => "leave out --format",
            None => "give --out a name that ends in .md, or leave out --by-topic",
        };
        return Err(Error::new("--by-topic writes only Markdown").help(help));
    }
    let file = args.file()?;
    let mut records = sources::read(&args.records)?;
    let selection = Selection {
        filter: args.filter.clone(),
        exact: args.exact,
        topic: args.topic.clone(),
        shells: args.shells.iter().map(|shell| Named::from(shell.as_str())).collect(),
        vias: args.vias.clone(),
        ..Selection::default()
    };
    if !selection.is_whole() || !selection.shells.is_empty() {
        records = select(&records, &selection, args.matrix.as_deref())?;
    }
    match file {
        None => output::exact(&render(&records, format)?)?,
        Some(index) if args.by_topic => write_book(&records, index)?,
        Some(path) => {
            refuse_other_data(path)?;
            let page = render(&records, format)?;
            create_folder(path.parent().unwrap_or(path))?;
            save::bytes(path, page.as_bytes())?;
        }
    }
    Ok(Conclusion::Holds)
}

fn render(records: &[Record], format: Page) -> Result<String> {
    match format {
        Page::Markdown => Ok(sealed(&markdown::render(records))),
        Page::Html => Ok(sealed(&html::render(records))),
        Page::Junit if has_cells(records) => junit::render(records),
        Page::Junit => {
            Err(Error::new("the selection has only cited values, and JUnit XML holds only runs"))
        }
    }
}

fn write_book(records: &[Record], path: &Path) -> Result<()> {
    let folder = path.with_extension("");
    let (Some(name), Some(stem), Some(_)) = (path.file_name(), path.file_stem(), path.extension())
    else {
        return Err(Error::new("with --by-topic, --out must name a file that has an extension")
            .help("--out tables.md writes the index there, and the pages in tables/"));
    };
    let Book { index, pages } =
        markdown::book(records, &name.to_string_lossy(), &stem.to_string_lossy());
    let pages = pages.into_iter().map(|(name, page)| (folder.join(name), page));
    let files: Vec<_> = pages
        .chain([(path.to_owned(), index)])
        .map(|(path, page)| (path, sealed(&page).into_bytes()))
        .collect();
    files.iter().try_for_each(|(path, _)| refuse_other_data(path))?;
    create_folder(&folder)?;
    save::all(&files)
}

fn create_folder(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(|cause| Error::io("create", folder, cause))
}

fn refuse_other_data(path: &Path) -> Result<()> {
    if !holds_other_data(path) {
        return Ok(());
    }
    let name = path.display();
    Err(Error::new(format!(
        "--out would overwrite {name}, which is not a report, or was edited since"
    ))
    .help("name another file, or remove that one first"))
}

/// Whether `path` is a file with anything in it but an earlier report, of any format.
fn holds_other_data(path: &Path) -> bool {
    const SIZE_LIMIT: u64 = 512 * file::MIB;
    if !path.is_file() {
        return false;
    }
    let Ok(content) = file::read_text(path, SIZE_LIMIT) else { return true };
    if content.is_empty() {
        // It may have been made for the report, as by mktemp. But a matrix can be empty too.
        return path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    }
    !is_report(content.trim_end())
}

/// JUnit has no seal, nor have the pages of release 0.1.0. Notes after one of those are kept.
fn is_report(content: &str) -> bool {
    let last = content.lines().next_back().unwrap_or_default();
    if content.starts_with("<!doctype html>") && last == "</html>" {
        return content.contains("<title>Exit codes by shell</title>");
    }
    if content.starts_with("<?xml") {
        return content.contains("<testsuites name=\"exitproof\"") && last == "</testsuites>";
    }
    if content.starts_with("# Exit codes by shell\n\n`!` code changed") {
        return last == "## Vias" || last.starts_with("- **");
    }
    seal::is_intact(content)
}
