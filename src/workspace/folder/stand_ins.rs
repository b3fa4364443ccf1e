//! How stand-ins get into a cell's folder.

use std::io::{self, Write};
use std::path::{self, Path};
use std::{env, fs};

use super::{Folder, Precedence, STAND_INS, native};
use crate::error::{Error, Result};
use crate::outcome::Code;
use crate::process::system;
use crate::workspace::lane;
use crate::workspace::probe::{self, program};
use crate::workspace::stand_in::{self, Behaviour, StandIn};

impl Folder<'_> {
    /// Puts a stand-in that exits with `code` in place of a program's name or relative path.
    pub fn stub(&mut self, program: &str, code: Code) -> Result<()> {
        self.stand_in(program, Behaviour::Exit(code))
    }

    /// Puts a stand-in in place of a name on PATH, or of a path within this folder.
    pub fn stand_in(&mut self, program: &str, behaviour: Behaviour) -> Result<()> {
        self.install(program, &behaviour)
            .map_err(|cause| Error::io("create a stand-in for", program.as_ref(), cause))
    }

    fn install(&mut self, program: &str, behaviour: &Behaviour) -> io::Result<()> {
        let relative = native(program);
        let is_plain = |part| matches!(part, path::Component::Normal(_) | path::Component::CurDir);
        if !relative.components().all(is_plain) || relative.file_name().is_none() {
            return Err(io::Error::other("it is not within the cell's folder"));
        }
        let on_path = stand_in::is_on_path(program);
        match behaviour {
            _ if !on_path || self.precedence == Precedence::Always => {}
            Behaviour::Watch(_) => self.precedence = Precedence::Default,
            _ => self.keep_stand_ins_first()?,
        }
        let stand_in = self.next_stand_in(program, behaviour)?;
        let in_folder = Path::new(lane::WORK).join(&relative);
        let mut place = if on_path { native(STAND_INS).join(program) } else { in_folder.clone() };
        let mut name = program.to_owned();
        if cfg!(windows) && !stand_in::is_script(program) {
            name = probe::program_name(&relative);
            place.set_file_name(format!("{name}{}", env::consts::EXE_SUFFIX));
            let path = self.lane().path.join(&place);
            self.make_way(&path)?;
            // The lane's own probe takes any damage, and is checked before the next cell.
            fs::hard_link(&stand_in.probe, &path)
                .or_else(|_| fs::copy(&stand_in.probe, &path).map(drop))?;
        } else {
            self.write_script(&stand_in, &place)?;
        }
        if on_path && stand_in::is_script(program) {
            // `node guard.js` looks for a bare name here.
            self.write_script(&stand_in, &in_folder)?;
        }
        self.add_role(&stand_in.role_line(&place, &name), name)
    }

    /// Adds what puts the stand-ins back in front of a PATH that has changed.
    fn keep_stand_ins_first(&mut self) -> io::Result<()> {
        let folder = self.stand_ins();
        fs::create_dir_all(&folder)?;
        fs::write(folder.join(".bash_env"), include_str!("bash_env.sh"))?;
        self.precedence = Precedence::Always;
        let is_wanted = cfg!(unix) && !self.names.iter().any(|name| name == "env");
        if is_wanted && let Some(real) = self.scratch.which("env") {
            let line = program::line(["", "env", "env", &real.to_string_lossy()]);
            let behaviour = Behaviour::Watch(real);
            let stand_in = self.next_stand_in("env", &behaviour)?;
            self.write_script(&stand_in, &native(STAND_INS).join("env"))?;
            self.add_role(&line, "env".to_owned())?;
        }
        Ok(())
    }

    fn next_stand_in<'a>(
        &self,
        program: &'a str,
        behaviour: &'a Behaviour,
    ) -> io::Result<StandIn<'a>> {
        let probe = self.lane().probe().into_os_string().into_string();
        let probe =
            probe.map_err(|_| io::Error::other("the scratch folder's path is not Unicode"))?;
        Ok(StandIn { program, behaviour, role: self.names.len(), probe })
    }

    /// `place` is a path in the lane.
    fn write_script(&self, stand_in: &StandIn<'_>, place: &Path) -> io::Result<()> {
        let path = self.lane().path.join(place);
        self.make_way(&path)?;
        system::write_executable(&path, stand_in.script(place).as_bytes())
    }

    fn add_role(&mut self, line: &str, name: String) -> io::Result<()> {
        let path = self.lane().path.join(program::ROLES);
        fs::File::options().create(true).append(true).open(path)?.write_all(line.as_bytes())?;
        self.names.push(name);
        Ok(())
    }
}
