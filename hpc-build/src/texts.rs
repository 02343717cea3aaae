//! The lists of words that recipes pass.

pub fn strings(items: impl IntoIterator<Item: ToString>) -> impl Iterator<Item = String> {
    items.into_iter().map(|item| item.to_string())
}
