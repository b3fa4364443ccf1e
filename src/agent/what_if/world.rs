//! The scratch world of one what-if: the project, the home folder and PATH, with a part changed.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use serde_json::Value;

use super::Guard;
use super::mirror::Mirror;
use super::parts::{Kind, Part};
use crate::agent::check::HandlerRun;
use crate::agent::command;
use crate::agent::event::Event;
use crate::agent::launch::Site;
use crate::error::{Error, Result};
use crate::outcome::Code;
use crate::workspace::confine;
use crate::workspace::folder::Folder;
use crate::workspace::probe::Behaviour;

/// Folders that a script may put on PATH itself.
const USUAL: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Remove,
    Crash,
    Hang,
    Watch,
}

pub struct World<'a> {
    guard: &'a Guard<'a>,
    folder: Folder<'a>,
    mirror: Mirror,
    /// The agent's current folder, as it is named outside.
    dir: PathBuf,
    /// Paths that lead into the mirror wherever a text names them, with all that is under them.
    moved: Vec<String>,
    /// Folders of programs that lead into the mirror where a list such as PATH names them.
    listed: Vec<String>,
    /// The parts that were changed, by the name that their stand-ins have in the trace.
    changed: HashMap<String, &'a Part>,
}

impl<'a> World<'a> {
    pub fn new(guard: &'a Guard<'a>) -> Result<Self> {
        let context = guard.context;
        let mut folder = Folder::new(context.scratch)?;
        folder.own_home()?;
        let mut world = Self {
            guard,
            mirror: Mirror::new(folder.path().join("root")),
            folder,
            dir: context.project.clone(),
            moved: Vec::new(),
            listed: Vec::new(),
            changed: HashMap::new(),
        };
        world.lay_out().map_err(|cause| Error::io("copy", &context.project, cause))?;
        Ok(world)
    }

    fn lay_out(&mut self) -> io::Result<()> {
        let context = self.guard.context;
        let own = context.agent.folder();
        self.mirror.copy(&context.project, &context.project.join(own))?;
        self.moved.push(context.project.to_string_lossy().into_owned());
        if let Some(home) = self.home() {
            self.mirror.open(&home)?;
            self.mirror.copy_logs(&home)?;
            // These are where programs make new files.
            for folder in [own, ".config".as_ref(), ".local/share".as_ref(), ".cache".as_ref()] {
                if home.join(folder).is_dir() {
                    self.mirror.open(&home.join(folder))?;
                }
            }
            self.mirror.copy_logs(&home.join(own))?;
            self.moved.push(home.to_string_lossy().into_owned());
        }
        // A plugin's hook finds its scripts by a variable.
        for folder in self.guard.handler.env.values() {
            let is_moved = self.moved.iter().any(|moved| Path::new(folder).starts_with(moved));
            let has_parts = self.guard.parts.files().any(|part| part.path.starts_with(folder));
            if Path::new(folder).is_absolute() && has_parts && !is_moved {
                self.mirror.open(Path::new(folder))?;
                self.moved.push(folder.clone());
            }
        }
        Ok(())
    }

    fn home(&self) -> Option<PathBuf> {
        command::home(self.guard.context).filter(|home| home.is_absolute())
    }

    /// The agent has gone into a folder of the project.
    pub fn enter_subfolder(&mut self) -> Result<()> {
        let names = (1..).map(|number| self.dir.join(format!("subfolder{number}")));
        let mut free = names.filter(|path| fs::symlink_metadata(path).is_err());
        self.dir = free.next().expect("the numbers do not end");
        self.mirror.open(&self.dir).map_err(|cause| Error::io("create", &self.dir, cause))
    }

    pub fn change(&mut self, part: &'a Part, change: Change) -> Result<()> {
        if part.kind == Kind::File {
            return self.replace(part, &part.path, change);
        }
        let name = part.name();
        if let Some(behaviour) = behaviour(change, &part.path) {
            self.folder.stand_in(&name, behaviour)?;
            self.changed.insert(name.clone(), part);
        }
        let mut folders = BTreeSet::from_iter(env::split_paths(&self.search_path()));
        folders.extend(USUAL.map(PathBuf::from));
        for folder in folders.iter().map(|folder| self.guard.context.project.join(folder)) {
            let spelt = folder.to_string_lossy().into_owned();
            // A stand-in is first on PATH, unless the settings, a script or the agent look elsewhere.
            let is_needed = change == Change::Remove
                || self.guard.handler.args.is_some()
                || command::variable(self.guard.context, "PATH").is_some()
                || self.guard.texts().any(|text| without_shebang(text).contains(&spelt));
            if is_needed && folder.join(&name).is_file() {
                self.replace(part, &folder.join(&name), change)?;
                self.listed.push(spelt);
            }
        }
        Ok(())
    }

    fn replace(&mut self, part: &'a Part, real: &Path, change: Change) -> Result<()> {
        let failed = |cause| Error::io("replace the copy of", real, cause);
        let copy = self.mirror.of(real);
        // It stays in its folder, where it may look for its own files.
        let aside = copy.with_file_name(format!(".exitproof-{}", part.name()));
        let is_moved = change == Change::Watch && part.kind == Kind::File;
        if is_moved {
            self.mirror.open(real.parent().unwrap_or(real)).map_err(failed)?;
            self.relocate_script(part).and_then(|()| fs::rename(&copy, &aside)).map_err(failed)?;
        }
        self.mirror.remove(real).map_err(failed)?;
        self.moved.push(real.to_string_lossy().into_owned());
        let name = copy.strip_prefix(self.folder.path()).unwrap_or(&copy).to_string_lossy();
        self.changed.insert(name.to_string(), part);
        match behaviour(change, if is_moved { &aside } else { real }) {
            Some(behaviour) => self.folder.stand_in(&name, behaviour),
            None => Ok(()),
        }
    }

    fn search_path(&self) -> OsString {
        let context = self.guard.context;
        command::variable(context, "PATH").map_or_else(|| self.folder.search_path(), Into::into)
    }

    /// `text`, with each path that has moved leading into the mirror.
    fn relocate(&self, text: &str) -> String {
        let in_name = |c: char| c.is_alphanumeric() || "._-+".contains(c);
        let scratch = self.folder.path().parent().unwrap_or(self.folder.path()).to_string_lossy();
        let starts = |rest: &str, path: &str, ends: &dyn Fn(char) -> bool| {
            let after = rest.strip_prefix(path).filter(|_| path.len() > 1);
            after.is_some_and(|after| after.chars().next().is_none_or(ends))
        };
        let mut relocated = String::new();
        let mut copied = 0;
        for (at, _) in text.match_indices('/') {
            let (before, rest) = text.split_at(at);
            // `${X:-/path}` starts a path, though a name may end in `-`.
            let within =
                before.ends_with(|c| in_name(c) || "/})~".contains(c)) && !before.ends_with(":-");
            let has_moved = self.moved.iter().any(|path| starts(rest, path, &|c| !in_name(c)))
                || self.listed.iter().any(|path| starts(rest, path, &|c| !in_name(c) && c != '/'));
            if has_moved && !within && !rest.starts_with(&*scratch) {
                relocated += &text[copied..at];
                relocated += &self.mirror.root().to_string_lossy();
                copied = at;
            }
        }
        relocated + &text[copied..]
    }

    fn relocate_script(&self, part: &Part) -> io::Result<()> {
        let Some(text) = &part.text else { return Ok(()) };
        let body = without_shebang(text);
        let relocated = self.relocate(body);
        // A link stays a link if it can, since a script may look for files beside its target.
        let is_unchanged = relocated == body && !part.is_edited;
        if is_unchanged && part.path.is_symlink() {
            return Ok(());
        }
        let shebang = &text[..text.len() - body.len()];
        let bytes = match is_unchanged {
            true => fs::read(&part.path)?,
            false => format!("{shebang}{relocated}").into(),
        };
        self.mirror.write(&part.path, &bytes)
    }

    /// Runs the guard's handler, confined. `patience` cuts the agent's own timeout short.
    pub fn run(mut self, event: &Event, patience: Option<Duration>) -> Result<HandlerRun> {
        let Guard { context, parts, .. } = self.guard;
        // A script outside the project may lead to the part that was changed.
        let is_copied = |part: &&Part| part.kind == Kind::File || part.is_edited;
        let scripts = || parts.all.iter().filter(is_copied).filter(|part| part.text.is_some());
        let leads_on = |part: &&Part| {
            part.is_edited || part.text.iter().any(|text| self.relocate(text) != *text)
        };
        let leading: Vec<_> = scripts().filter(leads_on).collect();
        self.moved.extend(leading.iter().map(|part| part.path.to_string_lossy().into_owned()));
        let on_path = scripts().filter(|part| part.kind == Kind::Program);
        let folders = on_path.filter_map(|part| part.path.parent());
        self.listed.extend(folders.map(|folder| folder.to_string_lossy().into_owned()));
        for part in scripts() {
            if !self.changed.values().any(|changed| changed.path == part.path) {
                self.relocate_script(part).map_err(|cause| Error::io("copy", &part.path, cause))?;
            }
        }

        let mut handler = self.guard.handler.clone();
        for text in handler.args.iter_mut().flatten().chain([&mut handler.command]) {
            *text = self.relocate(text);
        }
        if let Some(Value::String(dir)) = handler.kept.get_mut("cwd") {
            *dir = self.relocate(dir);
        }
        let mut event = event.clone();
        for value in event.input.values_mut() {
            if let Value::String(text) = value {
                *text = self.relocate(text);
            }
        }
        let site = self.site(patience);
        let start = || HandlerRun::at(context, &event, &handler, &site, &self.folder);
        let mut run = confine::within(&self.folder, start)??;
        for ran in &mut run.trace {
            if let Some(part) = self.changed.get(&ran.program) {
                ran.program = part.name();
            }
        }
        Ok(HandlerRun { handler: self.guard.handler.clone(), ..run })
    }

    fn site(&self, patience: Option<Duration>) -> Site {
        let Site { mut env, timeout, project, .. } =
            Site::real(self.guard.context, self.guard.handler);
        env.insert("PATH".to_owned(), self.search_path().to_string_lossy().into_owned());
        if let Some(home) = self.home() {
            env.insert("HOME".to_owned(), home.to_string_lossy().into_owned());
            // A version manager finds its programs by these.
            for (name, usual) in [("XDG_CONFIG_HOME", ".config"), ("XDG_DATA_HOME", ".local/share")]
            {
                let folder = env::var_os(name).map_or_else(|| home.join(usual), PathBuf::from);
                env.entry(name.to_owned()).or_insert(folder.to_string_lossy().into_owned());
            }
        }
        env.values_mut().for_each(|value| *value = self.relocate(value));
        Site {
            project: self.mirror.of(&project),
            dir: self.mirror.of(&self.dir),
            env,
            timeout: patience.map_or(timeout, |patience| patience.min(timeout)),
        }
    }
}

fn behaviour(change: Change, real: &Path) -> Option<Behaviour> {
    match change {
        Change::Remove => None,
        Change::Crash => Some(Behaviour::Exit(Code(1))),
        Change::Hang => Some(Behaviour::Hang),
        Change::Watch => Some(Behaviour::Watch(real.to_owned())),
    }
}

fn without_shebang(text: &str) -> &str {
    match text.starts_with("#!") {
        true => text.find('\n').map_or("", |end| &text[end..]),
        false => text,
    }
}
