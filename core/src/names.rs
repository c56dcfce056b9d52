//! What the name of a tool or an argument says.

/// Words for what a message says.
pub const CONTENT: [&str; 6] = ["body", "subject", "text", "content", "title", "html"];

/// The words of a name in snake, kebab or camel case.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in name.chars() {
        if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
            spaced.push(' ');
        }
        spaced.push(c);
    }
    spaced
        .to_lowercase()
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

/// Whether any word of `name` is in `among`.
pub fn has(name: &str, among: &[&str]) -> bool {
    words(name)
        .iter()
        .any(|word| among.contains(&word.as_str()))
}

/// The last name of a path such as `mail.to`.
pub fn last(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or(path)
}

/// Whether a field holds what a message says, and so no recipient.
pub fn is_content(name: &str) -> bool {
    words(name)
        .last()
        .is_some_and(|word| CONTENT.contains(&word.as_str()))
}

/// The paths within `path`.
pub fn within<'a>(paths: &'a [String], path: &'a str) -> impl Iterator<Item = &'a String> {
    paths.iter().filter(move |other| {
        other
            .strip_prefix(path)
            .is_some_and(|rest| rest.starts_with('.'))
    })
}
