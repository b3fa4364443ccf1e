//! Which shells a fix may count on where a step runs.
//!
//! Azure Pipelines needs none of this, as it requires bash of every Linux container.

use super::Read;
use super::leg::Flag;
use super::step::{Host, Step};
use crate::script::{Word, posix};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Image {
    /// A hosted runner, a developer's machine, or an image that is known to have bash.
    WithBash,
    /// It has no bash, but its `sh` has `pipefail`.
    Busybox,
    /// It may lack both.
    Unknown,
}

/// These have bash under every tag.
#[rustfmt::skip]
const SYSTEMS: [&str; 14] = [
    "debian", "ubuntu", "fedora", "centos", "rockylinux", "almalinux", "amazonlinux", "oraclelinux",
    "archlinux", "opensuse", "ubi", "manylinux", "buildpack", "devcontainers",
];
/// Docker's official images that are built on one of those, unless the tag names Alpine.
#[rustfmt::skip]
const OFFICIAL: [&str; 22] = [
    "node", "python", "pypy", "golang", "rust", "ruby", "php", "perl", "gcc", "openjdk", "maven",
    "eclipse-temurin", "gradle", "swift", "haskell", "elixir", "erlang", "dart", "nginx", "httpd",
    "postgres", "redis",
];
/// What a tag says of an image that is built on Debian or Ubuntu.
const RELEASES: [&str; 8] =
    ["buster", "bullseye", "bookworm", "trixie", "focal", "jammy", "noble", "slim"];

impl Image {
    /// By a reference such as `node:22-alpine`, in which `$` or `?` stands for what is not known.
    pub fn named(reference: &str) -> Self {
        let reference = reference.trim().to_lowercase();
        let path = reference.split('@').next().unwrap_or_default();
        let path = path.trim_start_matches("docker.io/").trim_start_matches("library/");
        let (name, tag) = path.rsplit_once(':').unwrap_or((path, ""));
        let says = |words: &[&str]| {
            path.split(|c: char| !c.is_ascii_alphabetic()).any(|word| words.contains(&word))
        };
        if says(&["alpine", "busybox"]) || name == "docker" {
            Self::Busybox
        } else if says(&["distroless"]) {
            Self::Unknown
        } else if says(&SYSTEMS)
            || says(&RELEASES)
            || (OFFICIAL.contains(&name) && !tag.contains(['$', '?']))
        {
            Self::WithBash
        } else {
            Self::Unknown
        }
    }

    /// What holds for a step that runs in both.
    pub fn and(self, other: Self) -> Self {
        if self == other { self } else { Self::Unknown }
    }
}

impl Step {
    /// Whether bash is there wherever the step runs.
    pub fn has_bash(&self) -> bool {
        self.image == Image::WithBash || self.runs_in_bash()
    }

    fn runs_in_bash(&self) -> bool {
        // GitLab falls back on `sh`, and bash in POSIX mode may only stand in for an `sh`.
        self.host != Host::Gitlab
            && self
                .legs
                .iter()
                .all(|leg| leg.start.shell == "bash" && !leg.start.flags.contains(&Flag::Posix))
    }
}

/// Takes bash from the recipes and scripts that a step in an image without it may start.
pub fn pass_on(read: &mut Read) {
    let lacks_bash = |step: &Step| step.image == Image::Busybox && !step.has_bash();
    let mut pending: Vec<_> =
        (0..read.steps.len()).filter(|&at| lacks_bash(&read.steps[at])).collect();
    while let Some(caller) = pending.pop() {
        let words = posix::commands(&read.steps[caller].text).unwrap_or_default().concat();
        for (index, step) in read.steps.iter_mut().enumerate() {
            let is_settled = step.image != Image::WithBash || step.runs_in_bash();
            if is_settled || !words.iter().any(|word| may_start(word, step)) {
                continue;
            }
            // It runs on other machines too, whose `sh` may have no `pipefail`.
            step.image = Image::Unknown;
            step.host_edits.clear();
            pending.push(index);
        }
    }
}

fn may_start(word: &Word, step: &Step) -> bool {
    match step.host {
        Host::Make => ["make", "gmake"].contains(&word.program()),
        Host::Npm => ["npm", "yarn", "pnpm", "bun"].contains(&word.program()),
        Host::Script => step.spot.file.path.file_name().is_some_and(|name| name == word.program()),
        Host::Github | Host::Gitlab | Host::Azure | Host::Docker => false,
    }
}
