//! Reading our own TOML files strictly: a key that nothing asks for is a mistake.

use crate::{Context, Result, bail};
use toml::de::{DeTable, DeValue};

/// A table whose keys are taken out one by one.
pub struct Table<'a>(DeTable<'a>);

impl<'a> Table<'a> {
    /// Calls `read` on a document, and then refuses any key that it left.
    pub fn parse<T>(text: &'a str, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        Self(DeTable::parse(text).context("invalid TOML")?.into_inner()).read_all(read)
    }

    fn read_all<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let result = read(&mut self);
        match (result, self.keys().join("`, `")) {
            (result, left) if left.is_empty() => result,
            (Ok(_), left) => bail!("unknown key `{left}`"),
            (Err(error), left) => bail!("{error}; it has `{left}`"),
        }
    }

    /// The keys that have not been taken.
    pub fn keys(&self) -> Vec<String> {
        self.0.keys().map(|key| key.get_ref().to_string()).collect()
    }

    fn take(&mut self, key: &str) -> Option<DeValue<'a>> {
        self.0.remove(key).map(|value| value.into_inner())
    }

    fn take_list(&mut self, key: &str) -> Result<Vec<DeValue<'a>>> {
        match self.take(key) {
            None => Ok(Vec::new()),
            Some(DeValue::Array(items)) => {
                Ok(items.into_iter().map(|item| item.into_inner()).collect())
            }
            Some(_) => bail!("`{key}` must be a list"),
        }
    }

    /// A string that may be absent.
    pub fn optional(&mut self, key: &str) -> Result<Option<String>> {
        self.take(key).map(|value| text(key, &value)).transpose()
    }

    /// A string.
    pub fn string(&mut self, key: &str) -> Result<String> {
        self.optional(key)?.context(format_args!("`{key}` must be given"))
    }

    /// False if absent.
    pub fn flag(&mut self, key: &str) -> Result<bool> {
        let value = self.take(key).map_or(Some(false), |value| value.as_bool());
        value.context(format_args!("`{key}` must be true or false"))
    }

    /// A list of strings; empty if absent.
    pub fn strings(&mut self, key: &str) -> Result<Vec<String>> {
        self.take_list(key)?.iter().map(|item| text(key, item)).collect()
    }

    /// Reads the table `[key]`, if there is one.
    pub fn table<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.take(key).map(|value| Self::inner(key, value, read)).transpose()
    }

    /// Reads each table `[[key]]`.
    pub fn tables<T>(
        &mut self,
        key: &str,
        read: impl Fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.take_list(key)?.into_iter().map(|value| Self::inner(key, value, &read)).collect()
    }

    fn inner<T>(
        key: &str,
        value: DeValue<'a>,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let DeValue::Table(table) = value else { bail!("`{key}` must be a table") };
        Self(table).read_all(read).context(format_args!("[{key}]"))
    }
}

fn text(key: &str, value: &DeValue) -> Result<String> {
    value.as_str().map(str::to_owned).context(format_args!("`{key}` must be in quotes"))
}

/// `key = [...]`, with a line for each item, so that two versions compare line by line. An empty
/// list is left out.
pub fn list(key: &str, items: &[String]) -> String {
    use toml_writer::{ToTomlKey, ToTomlValue};
    let (key, items) =
        (key.to_toml_key(), Vec::from_iter(items.iter().map(|item| item.to_toml_value())));
    match &items[..] {
        [] => String::new(),
        [one] => format!("{key} = [{one}]\n"),
        _ => format!("{key} = [\n    {},\n]\n", items.join(",\n    ")),
    }
}
