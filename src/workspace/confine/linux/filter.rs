//! The seccomp filter, for the ways out that Landlock does not see.
//!
//! It is one program with several results, because the kernel compiles each filter anew for each
//! confined run.

use std::io;

use libc::{
    BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGT, BPF_JMP, BPF_LD, BPF_RET, BPF_W, c_long,
    sock_filter,
};

/// `AUDIT_ARCH_X86_64` or `AUDIT_ARCH_AARCH64`.
const ARCHITECTURE: u32 = if cfg!(target_arch = "x86_64") { 0xC000_003E } else { 0xC000_00B7 };

// These have the same numbers on every architecture.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
/// The last call that this filter was written for. Later ones, and those of x32, do not exist.
const NEWEST: u32 = 466;

/// These change a file's metadata or a process's priority. A filter cannot see whose, so they
/// succeed and do nothing, and a script that calls them goes on.
#[rustfmt::skip]
const IGNORED: &[c_long] = &[
    libc::SYS_fchmod, libc::SYS_fchmodat, FCHMODAT2, libc::SYS_fchown, libc::SYS_fchownat,
    libc::SYS_utimensat,
    libc::SYS_setxattr, libc::SYS_lsetxattr, libc::SYS_fsetxattr, SETXATTRAT,
    libc::SYS_removexattr, libc::SYS_lremovexattr, libc::SYS_fremovexattr, REMOVEXATTRAT,
    libc::SYS_setpriority, libc::SYS_ioprio_set, libc::SYS_sched_setaffinity,
    libc::SYS_sched_setattr, libc::SYS_sched_setparam, libc::SYS_sched_setscheduler,
];

#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
const IGNORED_OLD: &[c_long] = &[
    libc::SYS_chmod, libc::SYS_chown, libc::SYS_lchown,
    libc::SYS_utime, libc::SYS_utimes, libc::SYS_futimesat,
];
#[cfg(not(target_arch = "x86_64"))]
const IGNORED_OLD: &[c_long] = &[];

#[rustfmt::skip]
const REFUSED: &[c_long] = &[
    libc::SYS_socket, libc::SYS_connect, libc::SYS_bind,
    // A ring makes its calls out of the filter's sight.
    libc::SYS_io_uring_setup,
    // These are shared by all of a user's processes, and have no path.
    libc::SYS_shmget, libc::SYS_shmat, libc::SYS_shmctl,
    libc::SYS_msgget, libc::SYS_msgsnd, libc::SYS_msgrcv, libc::SYS_msgctl,
    libc::SYS_semget, libc::SYS_semop, libc::SYS_semtimedop, libc::SYS_semctl,
    libc::SYS_mq_open, libc::SYS_mq_unlink,
    libc::SYS_add_key, libc::SYS_request_key, libc::SYS_keyctl,
    // The confined thread shares its memory with the rest of exitproof.
    libc::SYS_ptrace, libc::SYS_process_vm_writev, libc::SYS_pidfd_getfd,
    libc::SYS_bpf, libc::SYS_perf_event_open,
];

const ALLOW: sock_filter = statement(BPF_RET, libc::SECCOMP_RET_ALLOW);

pub fn install() -> io::Result<()> {
    let mut filter = program();
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: the kernel copies the program, which lives until the call returns.
    match unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

fn program() -> Vec<sock_filter> {
    // These are the offsets of `arch` and `nr` in `seccomp_data`.
    let mut program = vec![load(4), jump(BPF_JEQ, ARCHITECTURE, 1, 0), fail(libc::ENOSYS)];
    program.extend([load(0), jump(BPF_JGT, NEWEST, 0, 1), fail(libc::ENOSYS)]);
    let mut on = |call: c_long, body: &[sock_filter]| {
        program.push(jump(BPF_JEQ, call as u32, 0, body.len() as u8));
        program.extend(body);
    };
    IGNORED.iter().chain(IGNORED_OLD).for_each(|&call| on(call, &[fail(0)]));
    REFUSED.iter().for_each(|&call| on(call, &[fail(libc::EACCES)]));

    // node starts its children on a pair of streams. A pair for datagrams could send to any name.
    let kind = [argument(1), mask(0xF), jump(BPF_JEQ, libc::SOCK_STREAM as u32, 1, 0)];
    let packets = jump(BPF_JEQ, libc::SOCK_SEQPACKET as u32, 0, 1);
    on(libc::SYS_socketpair, &[&kind[..], &[packets, ALLOW, fail(libc::EACCES)]].concat());

    // Requests of type `T` serve terminals and pipes. Others, such as chattr's, can change a file
    // that is open only for reading.
    let terminal = jump(BPF_JEQ, u32::from(b'T') << 8, 0, 1);
    on(libc::SYS_ioctl, &[argument(1), mask(0xFF00), terminal, ALLOW, fail(libc::ENOTTY)]);

    // A process may read any limits, and set its own. A null pointer is 0 in both of its halves.
    let own = [argument(0), jump(BPF_JEQ, 0, 4, 0)];
    let reads = [argument(2), jump(BPF_JEQ, 0, 0, 3), load(16 + 8 * 2 + 4), jump(BPF_JEQ, 0, 0, 1)];
    on(libc::SYS_prlimit64, &[&own[..], &reads, &[ALLOW, fail(libc::EPERM)]].concat());

    program.push(ALLOW);
    program
}

const fn statement(code: u32, k: u32) -> sock_filter {
    sock_filter { code: code as u16, jt: 0, jf: 0, k }
}

/// Skips `if_true` or `if_false` statements.
fn jump(test: u32, k: u32, if_true: u8, if_false: u8) -> sock_filter {
    sock_filter { jt: if_true, jf: if_false, ..statement(BPF_JMP | test, k) }
}

fn load(offset: u32) -> sock_filter {
    statement(BPF_LD | BPF_W | BPF_ABS, offset)
}

/// Loads the low half of an argument.
fn argument(index: u32) -> sock_filter {
    load(16 + 8 * index)
}

fn mask(bits: u32) -> sock_filter {
    statement(BPF_ALU | BPF_AND, bits)
}

/// Returns this error without making the call. With 0, the call seems to succeed.
fn fail(errno: i32) -> sock_filter {
    statement(BPF_RET, libc::SECCOMP_RET_ERRNO | errno as u32)
}
