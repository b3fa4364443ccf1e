//! A process that stays, and answers each line on its input with a line on its output.

use std::io::{self, BufRead, BufReader, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use super::{Job, Pipes, TICK, interrupt, system};

/// Dropping it kills the process, with all that it started.
pub struct Dialogue {
    _tree: system::Tree,
    input: io::PipeWriter,
    answers: Receiver<io::Result<String>>,
    timeout: Duration,
}

impl Dialogue {
    /// The job's timeout is that of each answer.
    pub fn start(job: &Job<'_>) -> io::Result<Self> {
        let (stdin, input) = system::channel(false)?;
        let (output, stdout) = system::channel(false)?;
        let mut pipes = Pipes::new(Some(stdin), false)?;
        pipes.writers[0] = stdout;
        let (sender, answers) = mpsc::channel();
        let listen = move || BufReader::new(output).lines().try_for_each(|line| sender.send(line));
        thread::Builder::new().spawn(listen)?;
        Ok(Self { _tree: system::Tree::start(job, pipes)?, input, answers, timeout: job.timeout })
    }

    /// Sends an empty line. After an error, no later answer can be trusted.
    pub fn ask(&mut self) -> io::Result<String> {
        interrupt::unless_interrupted(|| {
            self.input.write_all(b"\n")?;
            let deadline = Instant::now() + self.timeout;
            loop {
                match self.answers.recv_timeout(TICK) {
                    Err(RecvTimeoutError::Timeout)
                        if Instant::now() < deadline && !interrupt::requested() => {}
                    answer => return answer.map_err(io::Error::other)?,
                }
            }
        })
    }
}
