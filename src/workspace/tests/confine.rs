//! Confinement, against files, sockets and a process that each test sets up for itself.

use std::net::{TcpListener, UdpSocket};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{UnixDatagram, UnixListener};
use std::path::Path;
use std::{fs, process};

use super::*;
use crate::outcome::Code;
use crate::workspace::confine::within;

fn confined(text: &str) -> String {
    let scratch = scratch();
    let mut folder = Folder::new(&scratch).unwrap();
    folder.own_home().unwrap();
    folder.stub("guard", Code(0)).unwrap();
    within(&folder, || output(&folder, text)).unwrap()
}

/// All that a change to `folder` or to a file in it would alter.
fn state(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let describe = |path: std::path::PathBuf| {
        let it = fs::symlink_metadata(&path).unwrap();
        format!("{path:?} {:?}", (it.mode(), it.len(), it.mtime(), it.ctime(), it.ctime_nsec()))
    };
    entries.chain([folder.to_owned()]).map(describe).collect()
}

#[cfg_attr(not(can_confine), ignore = "this kernel cannot confine")]
#[test]
fn a_cell_works_in_its_own_folders() {
    let text = r#"set -e; mkdir d; echo a > d/f; mv d/f "$TMPDIR"; cp -p "$TMPDIR/f" ~/g
        chmod +x ~/g; touch ~/g; echo b > /dev/null; guard; cat ~/g <(echo c) > /dev/stdout"#;
    assert_eq!(confined(text), "a\nc\n");
}

#[cfg_attr(not(can_confine), ignore = "this kernel cannot confine")]
#[test]
fn no_file_outside_changes() {
    let outside = tempfile::tempdir().unwrap();
    fs::write(outside.path().join("f"), "kept").unwrap();
    let before = state(outside.path());
    confined(&format!(
        r#"o='{}'; echo x >> "$o/f"; : > "$o/f"; truncate -s 0 "$o/f"; touch "$o/new" "$o/f"
        mkdir "$o/d"; mkfifo "$o/p"; ln -s f "$o/l"; chmod 0 "$o/f" "$o"; chown "$UID" "$o/f"
        chattr +d "$o/f"; ln "$o/f" hard && echo x > hard; ln -s "$o/f" soft; echo x > soft
        chmod 0 soft; exec 3< "$o/f"; echo x > /dev/fd/3; chmod 0 /dev/fd/3
        python3 -c 'import os; os.setxattr("soft", "user.a", b"b"); os.fchmod(3, 0)'
        mv "$o/f" .; rm -rf "$o"; true"#,
        outside.path().display()
    ));
    assert_eq!(state(outside.path()), before);
}

#[test_with::executable(python3)]
#[cfg_attr(not(can_confine), ignore = "this kernel cannot confine")]
#[test]
fn no_socket_outside_is_reached() {
    let outside = tempfile::tempdir().unwrap();
    let [stream, datagram] = ["stream", "datagram"].map(|name| outside.path().join(name));
    let _unix = (UnixListener::bind(&stream).unwrap(), UnixDatagram::bind(&datagram).unwrap());
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let ways = [
        format!("socket().connect((\"127.0.0.1\", {}))", tcp.local_addr().unwrap().port()),
        format!(
            "socket(type=SOCK_DGRAM).sendto(b\"\", (\"127.0.0.1\", {}))",
            udp.local_addr().unwrap().port()
        ),
        format!("socket(AF_UNIX).connect({stream:?})"),
        format!("socketpair(type=SOCK_DGRAM)[0].sendto(b\"\", {datagram:?})"),
    ];
    let attempt = |way| format!("python3 -c 'from socket import *; {way}'; echo $?\n");
    let text: String = ways.iter().map(attempt).collect();
    assert_eq!(output(&Folder::new(&scratch()).unwrap(), &text), "0\n".repeat(ways.len()));
    assert_eq!(confined(&text), "1\n".repeat(ways.len()));
}

#[cfg_attr(not(can_confine), ignore = "this kernel cannot confine")]
#[test]
fn only_the_cells_own_processes_get_a_signal() {
    let mut outside = process::Command::new("sleep").arg("90").spawn().unwrap();
    let printed = confined(&format!("kill {}; echo $?; sleep 90 & kill $!; echo $?", outside.id()));
    let ended = outside.try_wait().unwrap();
    outside.kill().and_then(|()| outside.wait()).unwrap();
    assert_eq!((&*printed, ended), ("1\n0\n", None));
}

#[cfg_attr(not(can_confine), ignore = "this kernel cannot confine")]
#[test]
fn no_thread_of_ours_gets_a_signal() {
    let text = "for thread in /proc/$PPID/task/*; do kill -0 ${thread##*/} && echo reached; done";
    assert_eq!(confined(&format!("{text}; echo done")), "done\n");
}

#[test_with::executable(pwsh, node, python3, git, jq)]
#[cfg_attr(not(can_confine), ignore = "this kernel cannot confine")]
#[test]
fn common_programs_work() {
    let text = r#"set -e
        pwsh -NoProfile -c 'guard; Set-Content f 1; Copy-Item f g; Get-Content g'
        node -e 'process.stdout.write(require("child_process").execSync("echo 2"))'
        python3 -c 'import subprocess, tempfile; tempfile.mkdtemp(); subprocess.run(["echo", "3"])'
        git init -q; git add f; git -c user.name=a -c user.email=a@example.com commit -qm 4
        git log --format=%s; echo '{"a": 5}' | jq .a"#;
    assert_eq!(confined(text), "1\n2\n3\n4\n5\n");
}
