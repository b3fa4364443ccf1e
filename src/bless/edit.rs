//! Adds rules to a matrix file, and keeps its comments and layout.

use std::collections::HashMap;

use toml_edit::{
    Array, ArrayOfTables, DocumentMut, InlineTable, Item, RawString, TableLike, Value,
};

use super::Observed;
use crate::error::{Error, Result};
use crate::os::Os;
use crate::outcome::Outcome;

const INDENT: &str = "  ";

/// The kind of entry that holds a case's last rules.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Owner {
    Case,
    Override,
}

impl Owner {
    fn key(self) -> &'static str {
        match self {
            Self::Case => "case",
            Self::Override => "override",
        }
    }
}

pub struct Editor {
    document: DocumentMut,
    /// The last entry of each kind and id.
    entries: HashMap<(Owner, String), usize>,
}

impl Editor {
    pub fn new(text: &str) -> Result<Self> {
        let document: DocumentMut = text.parse().map_err(|error| Error::new(format!("{error}")))?;
        let mut entries = HashMap::new();
        for owner in [Owner::Case, Owner::Override] {
            let list = document.get(owner.key());
            let ids =
                (0..).map_while(|index| Some((index, list?.get(index)?.get("id")?.as_str()?)));
            entries.extend(ids.map(|(index, id)| ((owner, id.to_owned()), index)));
        }
        Ok(Self { document, entries })
    }

    /// Gives the rule as it is written.
    pub fn add(&mut self, owner: Owner, id: &str, observed: &Observed<'_>) -> String {
        let mut rule = InlineTable::from_iter([
            ("shell", observed.shell),
            ("via", observed.via),
            ("version", &observed.version),
            ("os", &Os::CURRENT.to_string()),
        ]);
        let scope = rule.clone();
        let (key, number) = match observed.outcome {
            Outcome::Exit(code) => ("code", code.0),
            Outcome::Signal(signal) => ("signal", signal.0),
            Outcome::TimedOut => unreachable!("a timeout is never blessed"),
        };
        rule.insert(key, i64::from(number).into());
        let written = rule.to_string();

        let expect = self.entry(owner, id).entry("expect").or_insert(Array::new().into());
        let in_scope = |old: &&Item| {
            let same = |(key, value): (&str, &Value)| {
                old.get(key).and_then(Item::as_str) == value.as_str()
            };
            old.get(key).is_some() && scope.iter().all(same)
        };
        let rules = (0..).map_while(|index| expect.get(index)).enumerate();
        match rules.filter(|(_, old)| observed.rewrites && in_scope(old)).last() {
            Some((index, _)) => replace(&mut expect[index][key], i64::from(number).into()),
            None => push(expect, rule),
        }
        written
    }

    fn entry(&mut self, owner: Owner, id: &str) -> &mut dyn TableLike {
        // An override in the case's own file comes after the case's rules.
        let overridden = self.entries.contains_key(&(Owner::Override, id.to_owned()));
        let owner = if overridden { Owner::Override } else { owner };
        let list = self.document.entry(owner.key()).or_insert(ArrayOfTables::new().into());
        let index = *self.entries.entry((owner, id.to_owned())).or_insert_with(|| {
            push(list, InlineTable::from_iter([("id", id)]));
            let length = list.as_array_of_tables().map(ArrayOfTables::len);
            length.or(list.as_array().map(Array::len)).unwrap_or(1) - 1
        });
        list[index].as_table_like_mut().expect("the matrix was loaded from this text")
    }

    pub fn finish(self) -> String {
        self.document.to_string()
    }
}

/// Sets a value, and keeps the comment after it.
fn replace(item: &mut Item, mut value: Value) {
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = value.into();
}

/// Adds `table` to a list of tables, in the style in which that is written.
fn push(list: &mut Item, table: InlineTable) {
    match list {
        Item::ArrayOfTables(tables) => tables.push(table.into_table()),
        Item::Value(Value::Array(array)) => push_line(array, table),
        _ => {
            // `expect = 2` becomes the rule for every other cell.
            let mut array = Array::new();
            push_line(
                &mut array,
                InlineTable::from_iter(
                    list.as_value().map(|code| ("code", code.clone().decorated(" ", " "))),
                ),
            );
            push_line(&mut array, table);
            replace(list, array.into());
        }
    }
}

fn push_line(array: &mut Array, table: InlineTable) {
    let text =
        |raw: Option<&RawString>| raw.and_then(RawString::as_str).unwrap_or_default().to_owned();
    // A comment after the last item is in its suffix or, past a comma, in the array's trailing.
    let (mut comments, mut indent) = (String::new(), INDENT.to_owned());
    if let Some(last) = array.len().checked_sub(1).and_then(|index| array.get_mut(index)) {
        comments = text(last.decor().suffix());
        last.decor_mut().set_suffix("");
        if let Some((_, own)) = text(last.decor().prefix()).rsplit_once('\n') {
            own.clone_into(&mut indent);
        }
    }
    comments += &text(Some(array.trailing()));
    let closing = comments.rsplit_once('\n').map_or("", |(_, closing)| closing).to_owned();
    let prefix = format!("{}\n{indent}", comments.trim_end());
    array.push_formatted(Value::from(table).decorated(prefix, ""));
    array.set_trailing(format!("\n{closing}"));
    array.set_trailing_comma(true);
}
