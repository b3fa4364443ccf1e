//! Whether something later in a step is likely to miss what a failed call did not make.

use super::role::{Role, names_main_work};
use super::table::{Line, RANKS, file_name, has, parts};
use super::{Level, Ranking, of_call};
use crate::finding::Intent;
use crate::script::{Call, Word, programs};

/// How many of the calls that follow are looked at.
const REACH: usize = 64;
/// An archive is unpacked within this many calls of its download, and then used within as many.
const ARCHIVE_REACH: usize = 4;

impl Ranking<'_> {
    pub(super) fn is_missed_later(&self, call: &Call, role: Role) -> bool {
        let products = products(call, role);
        let own = &Line::guessed(&call.words);
        let is_unpacking = RANKS.unpacks.take(own);
        let needs = |(distance, (_, later)): &(usize, (usize, &Call))| {
            let line = &Line::guessed(&later.words);
            let verifies = RANKS.verifiers.take(line);
            let is_near = *distance < ARCHIVE_REACH;
            let needs_by_role = match role {
                Role::Prepares if is_unpacking && is_near => Role::of(later) != Role::Chore,
                Role::Prepares => builds_on(later, &call.words[0]),
                // What an installer from the web installs has its name in the address.
                Role::Downloads if !call.streams.readers.is_empty() => is_in_address(call, line),
                Role::Downloads => RANKS.unpacks.take(line) && is_near,
                _ => false,
            };
            // A redirection makes its file even for a call that fails.
            needs_by_role
                || (verifies && call.streams.files.iter().any(|file| names(later, file)))
                || products.iter().any(|product| self.passes_on(call, later, product))
                || installs(call, later)
                || (role == Role::Unknown && moves_last_operand(line, own))
                || initializes(call, later)
        };
        let mut later = self.after(call).enumerate().filter(needs);
        later.any(|(_, (number, later))| is_reported_if_lost(later) || (self.arrives)(number))
    }

    /// Whether `call` sets something up, and the step goes on to checked work of another kind.
    pub(super) fn leads_up_to_work(&self, call: &Call, role: Role) -> bool {
        let is_work = |later: &Call| {
            of_call(later) == Level::Error && matches!(Role::of(later), Role::Main | Role::Unknown)
        };
        // Nothing shows that an installer from the web has not run.
        let sets_up =
            role == Role::Prepares || (role == Role::Downloads && call.streams.readers.is_empty());
        let mut later = self.after(call).skip(call.streams.readers.len());
        sets_up && later.any(|(number, later)| is_work(later) && (self.arrives)(number))
    }

    /// Whether `call` is a build, and a checked call needs all that it builds.
    pub(super) fn is_build_used(&self, call: &Call) -> bool {
        let build = &Line::guessed(&call.words);
        let compiles = RANKS.compilers.take(build);
        let builds = compiles || build.program == "make" || makes_by_verb(build);
        let products = if builds { products(call, Role::Main) } else { Vec::new() };
        let needs = |later: &Call| {
            needs_build(&Line::guessed(&later.words), build)
                || (compiles && starts_product(later, build))
                || (builds_all(build) && self.starts_built_program(later))
                || products.iter().any(|product| self.passes_on(call, later, product))
        };
        self.after(call).any(|(number, later)| needs(later) && (self.arrives)(number))
    }

    /// Whether `call` starts a program by a relative path at which the repository has no script.
    fn starts_built_program(&self, call: &Call) -> bool {
        let path = &call.words[0].text;
        let ending = file_name(path).split_once('.').map(|(_, ending)| ending);
        path.contains(['/', '\\'])
            && !path.starts_with(['/', '$'])
            && ending.is_none_or(|ending| ending == "exe")
            && self.read.called(&[path], self.step, self.leg).is_none()
    }

    /// Whether a failure of `call` skips a link of its `&&` list, whose file a checked call needs.
    pub(super) fn skips_what_is_needed(&self, call: &Call) -> bool {
        let is_linked = |link: &Call| {
            let between = self.step.text.get(call.span.end..link.span.start).unwrap_or(";");
            let between = between.replace("\\\n", "").replace("&&\n", "&&");
            between.contains("&&") && !between.contains([';', '\n']) && !between.contains("||")
        };
        let is_needed = |link: &Call| {
            let products = products(link, Role::of(link));
            let mut outside = self.after(link).filter(|(_, later)| !is_linked(later));
            outside.any(|(number, later)| {
                products.iter().any(|product| uses(later, product)) && (self.arrives)(number)
            })
        };
        self.after(call).any(|(_, link)| is_linked(link) && is_needed(link))
    }

    /// Whether `later` takes `product`, itself or from a cmdlet that lists its files.
    fn passes_on(&self, call: &Call, later: &Call, product: &str) -> bool {
        let between = self.step.text.get(call.span.end..later.span.end).unwrap_or_default();
        let pattern = format!("{}/*", product.trim_end_matches('/'));
        uses(later, product)
            || (between.contains(&pattern) && later.words.iter().any(|it| it.dynamic))
    }

    /// The next calls, with their numbers.
    fn after(&self, call: &Call) -> impl Iterator<Item = (usize, &Call)> {
        let calls = self.script.calls.iter().enumerate();
        calls.skip_while(|(_, other)| other.span != call.span).skip(1).take(REACH)
    }
}

/// Whether `later` is likely to need what the program `preparer` has set up.
fn builds_on(later: &Call, preparer: &Word) -> bool {
    let line = Line::guessed(&later.words);
    Role::of(later) == Role::Main
        || RANKS.runners.take(&line)
        || line.program.starts_with("configur")
        || parts(preparer.program()).skip(1).any(|word| word == line.program)
}

fn makes_by_verb(line: &Line<'_>) -> bool {
    line.verbs().any(|verb| has(&RANKS.making_verbs, verb))
}

/// Whether it is a build with no goal but the default one.
fn builds_all(build: &Line<'_>) -> bool {
    let is_setting = |word: &str| word.contains(['=', '$']) || word.parse::<u32>().is_ok();
    match (build.program.as_str(), &build.arguments[..]) {
        ("cmake", ["--build", rest @ ..]) => !rest.contains(&"--target"),
        ("make" | "nmake" | "ninja", _) => build.operands().all(is_setting),
        _ => false,
    }
}

fn needs_build(later: &Line<'_>, build: &Line<'_>) -> bool {
    let is_shared =
        |word: &&str| later.arguments.contains(word) || ["-v", "--verbose"].contains(word);
    let same_tool_does = |verbs: &[&str]| {
        later.program == build.program && later.operands().any(|word| verbs.contains(&word))
    };
    let uses_cmake_build = later.program == "ctest"
        || (later.program == "cmake" && later.arguments.contains(&"--install"));
    match (build.program.as_str(), &build.arguments[..]) {
        _ if moves_last_operand(later, build) && build.operands().any(|word| word == "build") => {
            true
        }
        _ if builds_all(build) => uses_cmake_build,
        (
            "cargo" | "dotnet" | "meson" | "bazel" | "bazelisk" | "swift",
            ["build" | "compile", rest @ ..],
        ) => rest.iter().all(is_shared) && same_tool_does(&["test", "install", "publish", "pack"]),
        _ => false,
    }
}

fn moves_last_operand(later: &Line<'_>, call: &Line<'_>) -> bool {
    ["mv", "cp"].contains(&later.program.as_str())
        && later.operands().next().is_some_and(|file| call.operands().last() == Some(file))
}

fn is_in_address(download: &Call, later: &Line<'_>) -> bool {
    let mut addresses = download.words.iter().filter(|word| word.text.contains("://"));
    let names_it = |address: &Word| parts(&address.text).any(|word| word.ends_with(&later.program));
    later.program.len() > 2 && !RANKS.runners.take(later) && addresses.any(names_it)
}

/// A compiler names its program after a source file, unless it is told another name.
fn starts_product(later: &Call, build: &Line<'_>) -> bool {
    let name = &later.words[0];
    let stem = |word| file_name(word).split('.').next();
    name.text.contains(['/', '\\']) && build.operands().any(|word| stem(word) == stem(&name.text))
}

/// Whether the rest of its pipeline takes the output of `call` for data to check or to sum up.
pub fn feeds_a_judge(call: &Call) -> bool {
    let readers: Vec<_> = call.streams.readers.iter().map(|words| Line::guessed(words)).collect();
    let judges = |(reader, words): (&Line<'_>, &Vec<Word>)| {
        (RANKS.verifiers.take(reader) && !programs::is_filter(words))
            || (RANKS.summaries.take(reader) && call.streams.files.is_empty())
    };
    let own = Line::guessed(&call.words);
    let stages = [&own].into_iter().chain(&readers).filter(|line| !RANKS.is_trivial(line));
    let stages: Vec<_> = stages.map(|line| &line.program).collect();
    // In `pack | pack -t`, a program reads back its own format.
    let is_round_trip =
        stages.windows(2).any(|pair| pair[0].starts_with(pair[1]) || pair[1].starts_with(pair[0]));
    is_round_trip || readers.iter().zip(&call.streams.readers).any(judges)
}

fn is_reported_if_lost(call: &Call) -> bool {
    of_call(call) == Level::Error
        && !matches!(Role::of(call), Role::Chore | Role::Shows)
        && call.suspects.iter().all(|suspect| suspect.cause.intent == Intent::Accident)
}

/// The files and folders that `call` makes only if it succeeds.
fn products(call: &Call, role: Role) -> Vec<&str> {
    let words: Vec<_> = call.words.iter().map(|word| word.text.as_str()).collect();
    let pairs = words.windows(2).map(|pair| (pair[0], pair[1]));
    let joined = words.iter().filter_map(|word| word.split_once('='));
    let line = Line::guessed(&call.words);
    let makes = makes_by_verb(&line);
    let named = pairs.chain(joined).filter(|(option, _)| {
        has(&RANKS.output_options, option) || (makes && has(&RANKS.naming_options, option))
    });
    // A goal of make's that has an ending is a file. A test writes its report even when it fails.
    let is_goal = |word: &str| word.contains('.') && !names_main_work(file_name(word));
    let is_file = |word: &&str| !word.contains('=') && (makes || is_goal(word));
    let target = line
        .operands()
        .last()
        .filter(is_file)
        .filter(|_| line.program == "make" || line.verbs().any(|verb| verb == "extract"));
    let fetched = words.iter().filter(|word| role != Role::Unknown && word.contains("://"));
    let fetched = fetched.map(|address| address.trim_end_matches(".git"));
    let environment = words.iter().skip_while(|word| **word != "venv").nth(1).copied();
    named
        .map(|(_, path)| path)
        .chain(fetched)
        .chain(environment)
        .chain(target)
        .filter(|path| !path.starts_with('-'))
        .collect()
}

fn names(call: &Call, file: &str) -> bool {
    call.words.iter().any(|word| word.text == file)
}

/// Another call that makes a file of the same name does not use it.
fn uses(call: &Call, product: &str) -> bool {
    let name = file_name(product);
    let is_input = |word: &Word| {
        !word.text.contains("://") && word.text.split(['/', '\\']).any(|part| part == name)
    };
    name.len() > 1
        && call.words.iter().any(is_input)
        && !products(call, Role::of(call)).contains(&product)
}

/// Whether `later` starts a tool that `call` installs, as `wix` or as `dotnet wix`.
fn installs(call: &Call, later: &Call) -> bool {
    let line = Line::guessed(&call.words);
    let later = Line::guessed(&later.words);
    let packages = line.operands().skip_while(|word| !["install", "add"].contains(word)).skip(1);
    let mut packages = packages.filter_map(|package| package.split(['=', '@']).next());
    packages
        .any(|package| package == later.program || later.operands().take(2).any(|it| it == package))
}

/// As `terraform init` does for `terraform plan`.
fn initializes(call: &Call, later: &Call) -> bool {
    let line = Line::guessed(&call.words);
    line.verbs().next() == Some("init") && line.program == Line::guessed(&later.words).program
}
