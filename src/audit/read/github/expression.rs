//! Evaluates GitHub's expressions as far as a workflow's own text allows.

use super::super::text::unset::expressions;
use super::super::yaml::Node;

const DEPTH_LIMIT: usize = 50;
/// Past this many possible values, an expression's value is unknown.
const CHOICE_LIMIT: usize = 32;
const LENGTH_LIMIT: usize = 4096;

#[derive(Clone, Debug)]
pub enum Value {
    Unknown,
    /// A string, a number or a boolean as its text, and null as no text.
    Text(String),
}

/// The values that an expression may have.
pub type Values = Vec<Value>;
/// Gives the values of a path such as `matrix.os`, which is in lower case.
pub type Context<'c> = &'c dyn Fn(&[&str]) -> Values;

impl Value {
    pub fn of(node: &Node) -> Values {
        if node.is_map() || node.is_list() {
            return vec![Self::Text(node.leaves().join(" "))];
        }
        fill(node.str().unwrap_or_default(), &|_| vec![Self::Unknown])
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn may_be_true(&self) -> bool {
        !matches!(self.text(), Some("" | "false" | "0"))
    }

    pub fn may_be_false(&self) -> bool {
        matches!(self.text(), None | Some("" | "false" | "0"))
    }
}

/// The values of a string with `${{ }}` in it. `?` stands for an unknown part of a longer one.
pub fn fill(text: &str, context: Context<'_>) -> Values {
    let spans = expressions(text, "${{", "}}");
    let inside =
        |span: &std::ops::Range<usize>| evaluate(&text[span.start + 3..span.end - 2], context);
    if let [only] = &spans[..]
        && only.len() == text.trim().len()
    {
        return inside(only);
    }
    let mut values = vec![Value::Text(String::new())];
    let mut copied = 0;
    for span in &spans {
        let known = inside(span)
            .into_iter()
            .map(|value| Value::Text(value.text().unwrap_or("?").to_owned()));
        values = pairs(&values, &known.collect::<Vec<_>>(), |a, b| {
            format!("{a}{}{b}", &text[copied..span.start])
        });
        copied = span.end;
    }
    pairs(&values, &[Value::Text(text[copied..].to_owned())], |a, b| format!("{a}{b}"))
}

/// The values of an `if:`, which needs no braces.
pub fn condition(text: &str, context: Context<'_>) -> Values {
    if text.contains("${{") { fill(text, context) } else { evaluate(text, context) }
}

fn evaluate(text: &str, context: Context<'_>) -> Values {
    let mut parser = Parser { rest: text, context, depth: 0 };
    parser.or().filter(|_| parser.rest.trim().is_empty()).unwrap_or(vec![Value::Unknown])
}

fn pairs(left: &[Value], right: &[Value], join: impl Fn(&str, &str) -> String) -> Values {
    let both = |(a, b): (&Value, &Value)| {
        let joined = a.text().zip(b.text()).map(|(a, b)| join(a, b));
        joined.filter(|text| text.len() <= LENGTH_LIMIT).map_or(Value::Unknown, Value::Text)
    };
    few(left.iter().flat_map(|a| right.iter().map(move |b| (a, b))).map(both).collect())
}

fn few(mut values: Values) -> Values {
    values.sort_by(|a, b| a.text().cmp(&b.text()));
    values.dedup_by(|a, b| a.text() == b.text());
    if values.len() > CHOICE_LIMIT { vec![Value::Unknown] } else { values }
}

/// GitHub ignores case, and null equals false and 0.
fn equal(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b) || [a, b].iter().all(|text| matches!(*text, "" | "false" | "0"))
}

struct Parser<'t> {
    rest: &'t str,
    context: Context<'t>,
    depth: usize,
}

impl Parser<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn or(&mut self) -> Option<Values> {
        let mut values = self.and()?;
        while self.eat("||") {
            let right = self.and()?;
            let goes_on = values.iter().any(Value::may_be_false);
            values.retain(Value::may_be_true);
            values = few(values.into_iter().chain(right.into_iter().filter(|_| goes_on)).collect());
        }
        Some(values)
    }

    fn and(&mut self) -> Option<Values> {
        let mut values = self.comparison()?;
        while self.eat("&&") {
            let right = self.comparison()?;
            let stopped =
                values.iter().any(Value::may_be_false).then(|| Value::Text("false".into()));
            let goes_on = values.iter().any(Value::may_be_true);
            values =
                few(stopped.into_iter().chain(right.into_iter().filter(|_| goes_on)).collect());
        }
        Some(values)
    }

    fn comparison(&mut self) -> Option<Values> {
        let mut values = self.operand()?;
        while let Some(operator) =
            ["==", "!=", "<=", ">=", "<", ">"].into_iter().find(|token| self.eat(token))
        {
            let right = self.operand()?;
            values = match operator {
                "==" | "!=" => {
                    pairs(&values, &right, |a, b| (equal(a, b) == (operator == "==")).to_string())
                }
                _ => vec![Value::Unknown],
            };
        }
        Some(values)
    }

    fn operand(&mut self) -> Option<Values> {
        self.depth += 1;
        let values = if self.depth > DEPTH_LIMIT { None } else { self.nested_operand() };
        self.depth -= 1;
        values
    }

    fn nested_operand(&mut self) -> Option<Values> {
        if self.eat("!") {
            let not = |value: &Value| {
                value
                    .text()
                    .map_or(Value::Unknown, |_| Value::Text(value.may_be_false().to_string()))
            };
            return Some(self.operand()?.iter().map(not).collect());
        }
        if self.eat("(") {
            return self.or().filter(|_| self.eat(")"));
        }
        if self.eat("'") {
            let mut text = String::new();
            loop {
                let (part, rest) = self.rest.split_once('\'')?;
                text += part;
                self.rest = rest.strip_prefix('\'').unwrap_or(rest);
                if !rest.starts_with('\'') {
                    return Some(vec![Value::Text(text)]);
                }
                text.push('\'');
            }
        }
        let in_path = |c: char| c.is_ascii_alphanumeric() || "_-.*[]'".contains(c);
        let (word, rest) =
            self.rest.split_at(self.rest.find(|c| !in_path(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        let word = word.to_lowercase();
        if self.eat("(") {
            return self.call(&word);
        }
        Some(match &*word {
            "" => return None,
            "null" => vec![Value::Text(String::new())],
            _ if word == "true" || word == "false" || word.parse::<f64>().is_ok() => {
                vec![Value::Text(word)]
            }
            _ if word.contains('*') || word.replace("['", "").contains('[') => vec![Value::Unknown],
            _ => (self.context)(
                &word
                    .split(['.', '[', ']', '\''])
                    .filter(|part| !part.is_empty())
                    .collect::<Vec<_>>(),
            ),
        })
    }

    fn call(&mut self, name: &str) -> Option<Values> {
        let mut arguments = Vec::new();
        while !self.eat(")") {
            arguments.push(self.or()?);
            self.eat(",");
        }
        let test = |a: &Values, b: &Values, holds: fn(&str, &str) -> bool| {
            pairs(a, b, |a, b| holds(&a.to_lowercase(), &b.to_lowercase()).to_string())
        };
        Some(match (name, &arguments[..]) {
            ("contains", [a, b]) => test(a, b, |a, b| a.contains(b)),
            ("startswith", [a, b]) => test(a, b, |a, b| a.starts_with(b)),
            ("endswith", [a, b]) => test(a, b, |a, b| a.ends_with(b)),
            ("fromjson", [text]) => text.clone(),
            ("format", [form, parts @ ..]) => {
                parts.iter().enumerate().fold(form.clone(), |form, (index, part)| {
                    pairs(&form, part, |form, part| form.replace(&format!("{{{index}}}"), part))
                })
            }
            _ => vec![Value::Unknown],
        })
    }
}
