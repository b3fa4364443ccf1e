//! Reports. One file for each format.

pub mod github;
pub mod html;
pub mod junit;
mod loss;
pub mod markdown;
mod table;
pub mod terminal;

/// Whether a `source` may become a link. Other schemes can run code.
fn is_web_address(source: &str) -> bool {
    source.starts_with("https://") || source.starts_with("http://")
}
