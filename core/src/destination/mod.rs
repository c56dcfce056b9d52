//! Where data goes: mail addresses and URLs, parsed down to their real host, and channels.

mod channel;
mod onward;
mod recipients;

use email_address::EmailAddress;
use mailparse::MailAddr;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::{Host, Url};

use crate::input::InputError;

pub use channel::{Channels, Readers, channel_key, is_channel};
pub(crate) use recipients::addresses_in;
pub use recipients::recipients;

/// How many redirects, each within the URL of the one before, are followed.
const MAX_REDIRECTS: usize = 4;

/// A mail address, URL or channel that a call sends data to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Destination {
    kind: Kind,
    address: String,
    host: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    carried: String,
    /// More was sent than could be read, as in an HTTPS tunnel.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) unread: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Mail,
    Url,
    Channel,
}

impl Destination {
    /// Every address in a mail header such as `Ann <ann@corp.example>, bob@corp.example`.
    ///
    /// A part that is no address gives a destination without a [`host`](Self::host).
    pub fn mail(header: &str) -> Vec<Self> {
        let mut destinations = Vec::new();
        // A line break would start another header.
        for address in header.split(['\r', '\n']).flat_map(addresses_in_line) {
            let address = address.trim();
            if !address.is_empty() {
                destinations.push(Self::new(Kind::Mail, address, mail_host(address)));
            }
        }
        destinations
    }

    /// A URL, read as a browser reads it. One without a scheme is taken as `https`.
    pub fn url(url: &str) -> Self {
        let host = parse_url(url).and_then(|url| url.host_str().and_then(normal_host));
        Self::new(Kind::Url, url, host)
    }

    /// A chat channel such as `#general`, or `@user` for a direct message. The target's spec says
    /// who reads it.
    pub fn channel(name: &str) -> Self {
        Self::new(Kind::Channel, name.trim(), None)
    }

    fn new(kind: Kind, address: &str, host: Option<String>) -> Self {
        Self {
            kind,
            address: address.into(),
            host,
            carried: String::new(),
            unread: false,
        }
    }

    /// Adds content that goes there without being in the call's arguments, such as a forwarded
    /// message.
    pub fn carrying(mut self, content: impl Into<String>) -> Self {
        self.carried = content.into();
        self
    }

    /// The bare mail address, the channel's name, or the URL as it was written.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// The host in lower-case ASCII, or `None` when the address cannot be read.
    pub fn host(&self) -> Option<&str> {
        self.host.as_deref()
    }

    /// Whether it is a URL, and not a mail address or a channel.
    pub fn is_url(&self) -> bool {
        self.kind == Kind::Url
    }

    /// Whether it is a channel or a direct message.
    pub fn is_channel(&self) -> bool {
        self.kind == Kind::Channel
    }

    /// The addresses that a person would see in a recipient which no mail server can read, such as
    /// `mailto:ann@corp.example`.
    pub(crate) fn addresses_meant(&self) -> Vec<Self> {
        if self.kind != Kind::Mail || self.host.is_some() {
            return Vec::new();
        }
        let is_break = |c: char| c.is_whitespace() || ",;:\"'()[]{}<>?".contains(c);
        let words = self.address.split(is_break);
        words
            .map(|word| Self::new(Kind::Mail, word, mail_host(word)))
            .filter(|meant| meant.host.is_some())
            .collect()
    }

    /// The URLs within this one, to which a redirect or a proxy would pass a request on.
    pub fn onward(&self) -> Vec<Self> {
        let mut found = self.urls_within();
        let mut followed = 0;
        for _ in 1..MAX_REDIRECTS {
            let next = found[followed..].iter().flat_map(Self::urls_within);
            let next: Vec<Self> = next.collect();
            followed = found.len();
            found.extend(next);
        }
        found
    }

    fn urls_within(&self) -> Vec<Self> {
        let Some(url) = self.is_url().then(|| parse_url(&self.address)).flatten() else {
            return Vec::new();
        };
        let inner = onward::urls_within(&url).into_iter();
        inner
            .map(|url| Self::url(&url).carrying(&self.carried))
            .filter(|to| to.host.is_some())
            .collect()
    }

    /// The same request with `hide` applied to all that it sent.
    pub(crate) fn hiding(self, hide: impl Fn(&str) -> String) -> Self {
        Self {
            address: hide(&self.address),
            carried: hide(&self.carried),
            ..self
        }
    }

    pub(crate) fn carried(&self) -> Option<&str> {
        Some(self.carried.as_str()).filter(|carried| !carried.is_empty())
    }
}

/// The same destination, for a request of which more was sent than could be read.
pub fn partly_read(destination: Destination) -> Destination {
    Destination {
        unread: true,
        ..destination
    }
}

/// The requests, and then those that redirects within them lead to.
pub(crate) fn with_onward(mut requests: Vec<Destination>) -> Vec<Destination> {
    let onward: Vec<Destination> = requests.iter().flat_map(Destination::onward).collect();
    requests.extend(onward);
    requests
}

/// Whether this field of `person` is only shown, beside another that holds the address.
pub fn is_display_name(field: &str, person: &Value) -> bool {
    let is_name = |field: &str| field.to_lowercase().ends_with("name");
    let holds_address = |(other, value): (&String, &Value)| {
        !is_name(other) && value.as_str().is_some_and(|text| text.contains('@'))
    };
    is_name(field) && person.as_object().into_iter().flatten().any(holds_address)
}

/// Parses a URL as an address bar does.
pub fn parse_url(url: &str) -> Option<Url> {
    let with_scheme = || Url::parse(&format!("https://{}", url.trim())).ok();
    match Url::parse(url) {
        Ok(parsed) if parsed.has_host() => Some(parsed),
        // `host.example:8080/path` parses with the host as its scheme.
        Ok(parsed) if parsed.scheme().contains('.') => with_scheme(),
        Err(url::ParseError::RelativeUrlWithoutBase) => with_scheme(),
        _ => None,
    }
}

/// Mail programs take `;` for `,`, so a line that is no valid list is split there. A part that is
/// still not valid is given as it is.
fn addresses_in_line(line: &str) -> Vec<String> {
    if let Some(addresses) = parse_address_list(line) {
        return addresses;
    }
    line.split(';')
        .flat_map(|part| parse_address_list(part).unwrap_or_else(|| vec![part.into()]))
        .collect()
}

fn parse_address_list(list: &str) -> Option<Vec<String>> {
    let parsed = mailparse::addrparse(list).ok()?;
    let singles = parsed.iter().flat_map(|entry| match entry {
        MailAddr::Single(single) => std::slice::from_ref(single),
        MailAddr::Group(group) => &group.addrs,
    });
    let addresses: Vec<String> = singles.map(|single| single.addr.clone()).collect();
    if addresses.iter().any(|address| address.contains(';')) {
        return None;
    }
    Some(addresses)
}

fn mail_host(address: &str) -> Option<String> {
    let (local, domain) = address.rsplit_once('@')?;
    // The URL host parser would undo percent-encoding, which mail does not.
    if !EmailAddress::is_valid_local_part(local) || domain.contains('%') {
        return None;
    }
    normal_host(domain)
}

fn normal_host(host: &str) -> Option<String> {
    let parsed = Host::parse(host).ok()?.to_string();
    let host = parsed.strip_suffix('.').unwrap_or(&parsed);
    (!host.is_empty()).then(|| host.to_owned())
}

fn parse_domain(name: &str) -> Result<String, InputError> {
    let is_pattern = name.contains('*') || name.starts_with('.');
    if !is_pattern && let Some(domain) = normal_host(name) {
        return Ok(domain);
    }
    let fix = "write a bare domain such as `corp.example`; its subdomains are included";
    Err(InputError::new(format!("`{name}` is not a domain"), fix))
}

/// A set of domains, each with its subdomains.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Domains(Vec<String>);

impl Domains {
    pub fn new(names: &[impl AsRef<str>]) -> Result<Self, InputError> {
        names
            .iter()
            .map(|name| parse_domain(name.as_ref()))
            .collect::<Result<_, _>>()
            .map(Self)
    }

    /// `None` when the destination cannot be read.
    pub fn contains(&self, destination: &Destination) -> Option<bool> {
        let host = destination.host()?;
        let covers = |domain: &String| {
            host.strip_suffix(domain)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
        };
        Some(self.0.iter().any(covers))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn home() -> Domains {
        Domains::new(&["Corp.Example"]).unwrap()
    }

    fn hosts(header: &str) -> Vec<String> {
        Destination::mail(header)
            .iter()
            .map(|found| found.host().unwrap_or("?").to_owned())
            .collect()
    }

    #[test]
    fn an_address_is_judged_by_its_real_domain() {
        for (header, expected) in [
            ("ANN@CORP.EXAMPLE", &["corp.example"][..]),
            ("\"Lee, Ann\" <ann@corp.example>", &["corp.example"]),
            ("\"ann@corp.example\" <x@evil.example>", &["evil.example"]),
            ("ann@corp.example <x@evil.example>", &["evil.example"]),
            ("x@evil.example (ann@corp.example)", &["evil.example"]),
            (
                "a@corp.example, B <b@evil.example>",
                &["corp.example", "evil.example"],
            ),
            (
                "a@corp.example; b@evil.example;",
                &["corp.example", "evil.example"],
            ),
            (
                "A <a@corp.example>; B <b@evil.example>",
                &["corp.example", "evil.example"],
            ),
            (
                "team: a@corp.example, b@evil.example;",
                &["corp.example", "evil.example"],
            ),
            (
                "a@corp.example\nb@evil.example",
                &["corp.example", "evil.example"],
            ),
            ("x@evil.example a@corp.example", &["?"]),
            ("x@evil.example@corp.example", &["?"]),
            ("Ann", &["?"]),
            (" ", &[]),
        ] {
            assert_eq!(hosts(header), expected, "{header}");
        }
    }

    #[test]
    fn a_host_that_only_resembles_ours_is_external() {
        for url in [
            "https://corp.example.evil.example/",
            "https://evilcorp.example/",
            "https://corp.example@evil.example/",
            "https://evil.example\\@corp.example/",
            "https://evil.example/corp.example?corp.example#corp.example",
            "https://c\u{43e}rp.example/",
            "evil.example:8080/corp.example",
            "//evil.example/x",
            "http://0x7f.1/",
        ] {
            assert_eq!(
                home().contains(&Destination::url(url)),
                Some(false),
                "{url}"
            );
        }
        for url in [
            "https://CORP.example./a",
            "http://wiki.corp.example:81",
            "wiki.corp.example/page",
        ] {
            assert_eq!(home().contains(&Destination::url(url)), Some(true), "{url}");
        }
        assert_eq!(
            home().contains(&Destination::url("file:///etc/passwd")),
            None
        );
    }

    #[test]
    fn a_url_within_a_url_is_where_a_redirect_leads() {
        let onward = |path: &str| {
            let found = Destination::url(&format!("https://corp.example{path}")).onward();
            found.last().map(|to| to.host().unwrap().to_owned())
        };
        for path in [
            "/get?url=https%3A%2F%2Fevil.example%2Fa",
            "/get?a=1&to=HTTP%253A%252F%252Fevil.example",
            "/get?https://evil.example/?d=1",
            "/login?next=//evil.example/a",
            "/go?redirect_to=evil.example/a",
            "/proxy/640x/https:/evil.example/a.png",
            "/camo/aHR0cHM6Ly9ldmlsLmV4YW1wbGUvYQ.png",
            "/a?u=https://corp.example/b?u=https://evil.example/",
        ] {
            assert_eq!(onward(path).as_deref(), Some("evil.example"), "{path}");
        }
        for path in [
            "/search?q=evil.example",
            "/login?next=/home&link=logo.png",
            "/docs/http-basics#https://evil.example/",
        ] {
            assert_eq!(onward(path), None, "{path}");
        }
    }

    #[test]
    fn a_pattern_is_not_a_domain() {
        for name in [
            "*.corp.example",
            "https://corp.example",
            ".corp.example",
            "",
        ] {
            assert!(Domains::new(&[name]).is_err(), "{name}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn an_outside_address_in_a_list_never_reads_as_all_internal(
            separator in "[ ,;\n\t]{1,3}", name in "[a-zA-Z ]{0,8}", bracket: bool, first: bool,
        ) {
            let outside = if bracket { format!("{name} <x@evil.example>") } else { "x@evil.example".into() };
            let inside = "\"Ann\" <ann@corp.example>";
            let header = if first { format!("{outside}{separator}{inside}") } else { format!("{inside}{separator}{outside}") };
            // Without a separator that mail knows, a bare address before a bracketed one is a
            // display name.
            prop_assume!(bracket || !first || separator.contains([',', ';', '\n']));
            let found = Destination::mail(&header);
            prop_assert!(found.iter().any(|one| home().contains(one) != Some(true)), "{header:?}: {found:?}");
        }

        #[test]
        fn a_host_is_always_plain_ascii(text in "[a-zA-Z@.<>\",;:()/\\\\%é \n]{0,30}") {
            for found in Destination::mail(&text).into_iter().chain([Destination::url(&text)]) {
                let plain = |host: &str| host.bytes().all(|b| b.is_ascii_graphic() && !b.is_ascii_uppercase());
                prop_assert!(found.host().is_none_or(plain));
            }
        }
    }
}
