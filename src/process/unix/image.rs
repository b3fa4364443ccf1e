//! All that a new process needs, prepared beforehand: between `fork` and `exec` nothing may allocate.

use std::collections::BTreeMap;
use std::ffi::{CString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::{io, mem, path, ptr};

use crate::process::Job;

pub struct Image {
    dir: CString,
    /// The arguments, from the program's path on, and then the variables. Each ends in NUL.
    strings: Vec<u8>,
    /// The addresses in `strings` of the arguments, and then of the variables. Each list ends in 0.
    addresses: Vec<usize>,
    /// Where in `addresses` the variables start.
    variables: usize,
}

impl Image {
    pub fn new(job: &Job<'_>) -> io::Result<Self> {
        let program = path::absolute(job.program)?;
        let variables: BTreeMap<_, _> =
            job.env.iter().map(|(name, value)| (name.as_bytes(), value.as_bytes())).collect();

        let mut strings = Vec::new();
        let mut starts = Vec::new();
        let mut add = |parts: &[&[u8]]| {
            starts.push(strings.len());
            for part in parts {
                if part.contains(&0) {
                    return Err(io::Error::other("an argument or a variable has a NUL in it"));
                }
                strings.extend_from_slice(part);
            }
            strings.push(0);
            Ok(())
        };
        add(&[program.as_os_str().as_bytes()])?;
        job.args.iter().try_for_each(|arg| add(&[arg.as_bytes()]))?;
        variables.into_iter().try_for_each(|(name, value)| add(&[name, b"=", value]))?;

        let base = strings.as_ptr().expose_provenance();
        let mut addresses: Vec<_> = starts.into_iter().map(|start| base + start).collect();
        addresses.insert(1 + job.args.len(), 0);
        addresses.push(0);
        let dir = CString::new(job.dir.as_os_str().as_bytes())?;
        Ok(Self { dir, strings, addresses, variables: job.args.len() + 2 })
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
