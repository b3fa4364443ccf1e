//! The audit as annotations of GitHub Actions.

use crate::audit::rank::Level;
use crate::audit::report::Report;
use crate::error::Place;
use crate::report::github::{Annotation, commands};

pub fn render(report: &Report) -> String {
    let of_level = |level: Level| {
        let losses =
            report.losses.iter().filter(|loss| loss.level == level).map(|loss| Annotation {
                place: Some(Place {
                    file: loss.spot().file.name.clone(),
                    line: loss.spot().line(),
                }),
                title: format!("exitproof: {}", loss.cause.id),
                lines: super::message(loss),
            });
        losses.collect::<Vec<_>>()
    };
    let mut errors = of_level(Level::Error);
    errors.extend(
        report.errors.iter().map(|error| {
            Annotation::general(error.to_string().lines().map(String::from).collect())
        }),
    );
    if report.judged == 0 {
        errors.push(Annotation::general(vec![report.summary()]));
    }
    let mut notices = of_level(Level::Note);
    let gaps = report.unjudged.iter().chain(&report.doubts).map(|gap| Annotation {
        place: Some(Place { file: gap.spot.file.name.clone(), line: gap.spot.line() }),
        title: "exitproof: not judged".to_owned(),
        lines: vec![gap.why.clone()],
    });
    if report.strict { &mut errors } else { &mut notices }.extend(gaps);
    let levels = [
        commands("error", errors),
        commands("warning", of_level(Level::Warning)),
        commands("notice", notices),
    ];
    format!("{}{}\n", levels.concat(), report.summary())
}
