//! All that a new process needs, prepared beforehand: between `fork` and `exec` nothing may allocate.

use std::ffi::{CStr, CString, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::{io, mem, path, ptr};

use crate::process::{Inherited, Job};

pub struct Image {
    dir: CString,
    /// The arguments, from the program's path on, and then the job's own variables. Each ends in NUL.
    strings: Vec<u8>,
    /// Some of the addresses lead into it.
    _inherited: Inherited,
    /// The addresses of the arguments, and then of all the variables. Each list ends in 0.
    addresses: Vec<usize>,
    /// Where in `addresses` the variables start.
    variables: usize,
}

impl Image {
    pub fn new(job: &Job<'_>) -> io::Result<Self> {
        let mut strings = Vec::with_capacity(4096);
        let mut add = |text: &OsStr, value: Option<&OsStr>| {
            let start = strings.len();
            strings.extend_from_slice(text.as_bytes());
            if let Some(value) = value {
                strings.push(b'=');
                strings.extend_from_slice(value.as_bytes());
            }
            strings.push(0);
            // SAFETY: the string has just been ended.
            let length =
                unsafe { CStr::from_ptr(strings.as_ptr().add(start).cast()) }.count_bytes();
            if start + length + 1 < strings.len() {
                return Err(io::Error::other("an argument or a variable has a NUL in it"));
            }
            Ok(start)
        };
        match job.program.is_absolute() {
            true => add(job.program.as_os_str(), None)?,
            false => add(path::absolute(job.program)?.as_os_str(), None)?,
        };
        let first_variable = job.args.len() + 2;
        let mut addresses = vec![0; first_variable];
        addresses.extend_from_slice(&job.inherited.addresses);
        // Each is a place in `addresses`, and the start of its string, which may still move.
        let mut own = Vec::with_capacity(first_variable + job.env.len());
        own.push((0, 0));
        for arg in job.args {
            own.push((own.len(), add(arg.as_ref(), None)?));
        }
        let mut added = Vec::with_capacity(job.env.len());
        for &(name, value) in &job.env {
            let place = job.inherited.position(name).unwrap_or_else(|| {
                let earlier = added.iter().position(|&other| other == name);
                job.inherited.addresses.len()
                    + earlier.unwrap_or_else(|| {
                        added.push(name);
                        added.len() - 1
                    })
            });
            own.push((first_variable + place, add(name, Some(value))?));
        }
        addresses.resize(addresses.len() + added.len() + 1, 0);
        let base = strings.as_ptr().expose_provenance();
        for (place, start) in own {
            addresses[place] = base + start;
        }
        let dir = CString::new(job.dir.as_os_str().as_bytes())?;
        Ok(Self {
            dir,
            strings,
            _inherited: job.inherited.clone(),
            addresses,
            variables: first_variable,
        })
    }

    /// Turns a new process into the program, in a session of its own and so with no terminal.
    /// Returns only with an error.
    pub fn exec(&self) -> io::Error {
        let arguments = self.addresses.as_ptr().cast::<*const c_char>();
        // SAFETY: each call is async-signal-safe, and each pointer is to a string or a list that
        // `new` has ended.
        unsafe {
            // A cell behaves the same under `nohup`, or in the background.
            for signal in super::INTERRUPTS.into_iter().chain([libc::SIGPIPE]) {
                libc::signal(signal, libc::SIG_DFL);
            }
            let mut none = mem::zeroed();
            libc::sigemptyset(&mut none);
            libc::sigprocmask(libc::SIG_SETMASK, &none, ptr::null_mut());
            if libc::setsid() != -1 && libc::chdir(self.dir.as_ptr()) == 0 {
                libc::execve(
                    self.strings.as_ptr().cast(),
                    arguments,
                    arguments.add(self.variables),
                );
            }
        }
        io::Error::last_os_error()
    }
}
