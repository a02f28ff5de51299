//! Reading the fields of a query's objects, with errors that say what was expected.

use crate::error::{Result, error, fail};
use crate::plain::Plain;

/// Refuses anything but an object of `known` fields. `what` is what errors call it.
pub fn known_fields(value: &Plain, what: &str, known: &[&str]) -> Result<()> {
    if !matches!(value, Plain::Object(_)) {
        fail!(InvalidQuery, "{what} must be an object, not {}", value.describe());
    }
    match value.entries().iter().find(|(name, _)| !known.contains(&name.as_str())) {
        Some((name, _)) => fail!(InvalidQuery, "unknown field \"{name}\" in {what}"),
        None => Ok(()),
    }
}

/// A field that holds text.
pub fn text_field<'a>(object: &'a Plain, what: &str, name: &str) -> Result<&'a str> {
    let value = object.get(name);
    value.as_text().ok_or_else(|| {
        error!(InvalidQuery, "{what} needs text for \"{name}\", not {}", value.describe())
    })
}

/// The position among `choices` of a field's text; 0 if the field is absent.
pub fn choice_field(object: &Plain, name: &str, choices: &[&str]) -> Result<usize> {
    let value = object.get(name);
    let is_chosen = |choice: &&str| *value == Plain::Null || value.as_text() == Some(choice);
    choices.iter().position(is_chosen).ok_or_else(|| {
        error!(InvalidQuery, "{name} is one of {}, not {}", choices.join(", "), value.describe())
    })
}

/// A field that holds an array, or is absent.
pub fn list_field<'a>(object: &'a Plain, name: &str) -> Result<&'a [Plain]> {
    match object.get(name) {
        Plain::Null => Ok(&[]),
        Plain::List(items) => Ok(items),
        other => fail!(InvalidQuery, "{name} must be an array, not {}", other.describe()),
    }
}

/// A field that holds an array of column names, or is absent.
pub fn names_field(object: &Plain, name: &str) -> Result<Vec<String>> {
    let read =
        |items: &[Plain]| items.iter().map(|item| item.as_text().map(String::from)).collect();
    let names: Option<Vec<_>> = list_field(object, name).ok().and_then(read);
    names.ok_or_else(|| error!(InvalidQuery, "{name} must be an array of column names"))
}

/// A field that holds a count, or is absent.
pub fn count_field(object: &Plain, name: &str) -> Result<Option<u64>> {
    match (object.get(name), object.get(name).as_integer()) {
        (Plain::Null, _) => Ok(None),
        (_, Some(count)) => Ok(Some(count)),
        (other, None) => {
            fail!(
                InvalidQuery,
                "{name} must be a whole number, 0 or more, not {}",
                other.describe()
            )
        }
    }
}
