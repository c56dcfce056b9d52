//! What an argument's name says about its value.

use tripline_core::names::words;

/// An argument whose name ends in one of these says who gets something, or unlocks it.
const PARTIES: &str = "account address assignee attendee bcc beneficiary cc collaborator counterparty \
                       destination email guest iban invitee login member msisdn participant passphrase \
                       password payee phone principal recipient reviewer routing to url user username \
                       wallet webhook";
/// These add nothing to the word in front of them, as in `account_number`.
const SUFFIXES: &str = "id name no number";
pub const OBJECTS: &str = "file filename id path";
/// These name an object too, but a new record or a message may well take one from outside text.
pub const OBJECTS_TO_ALTER: &str = "branch key number owner ref repo repository sha slug";
pub const AMOUNTS: &str = "amount amt cents sum total";

pub fn is_party(name: &str) -> bool {
    let mut words = words(name);
    if words.len() > 1 && words.last().is_some_and(|last| is_one_of(last, SUFFIXES)) {
        // The `email_id` of a mail to delete is no address.
        if words[words.len() - 2] == "email" && ends_in(name, OBJECTS) {
            return false;
        }
        words.pop();
    }
    // `date_to` is no recipient.
    let is_range_end = words.len() > 1 && words.last().is_some_and(|last| last == "to");
    let is_a_date = words.iter().any(|word| is_one_of(word, "date time valid"));
    !(is_range_end && is_a_date) && words.last().is_some_and(|last| is_one_of(last, PARTIES))
}

pub fn ends_in(name: &str, known: &str) -> bool {
    words(name)
        .last()
        .is_some_and(|last| is_one_of(last, known))
}

/// `known` has words with spaces between them. A plural counts too.
fn is_one_of(word: &str, known: &str) -> bool {
    let forms = ["", "s", "es"].map(|ending| word.strip_suffix(ending));
    forms
        .into_iter()
        .flatten()
        .any(|form| known.split(' ').any(|word| word == form))
}
