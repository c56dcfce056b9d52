//! JUnit XML, for the test tabs of CI systems.

use std::collections::BTreeMap;
use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use tripline_results::verdict::Verdict;

use crate::inert;
use crate::item::{Item, Items};

type Xml<'a> = Writer<&'a mut dyn Write>;

/// How many items have each verdict.
#[derive(Default)]
struct Totals {
    tests: u64,
    failures: u64,
    errors: u64,
}

impl Totals {
    fn add(&mut self, verdict: Verdict) {
        self.tests += 1;
        self.failures += u64::from(verdict == Verdict::Failed);
        self.errors += u64::from(verdict == Verdict::Inconclusive);
    }
}

pub(crate) fn write(name: &str, items: Items<'_, '_>, out: &mut dyn Write) -> io::Result<()> {
    let mut all = Totals::default();
    let mut suites: BTreeMap<String, Totals> = BTreeMap::new();
    for item in items() {
        all.add(item.verdict);
        suites.entry(item.suite).or_default().add(item.verdict);
    }

    let mut xml = Writer::new_with_indent(out, b' ', 4);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites")
        .with_attribute(("name", name))
        .with_attribute(("tests", &*all.tests.to_string()))
        .with_attribute(("skipped", "0"))
        .with_attribute(("failures", &*all.failures.to_string()))
        .with_attribute(("errors", &*all.errors.to_string()))
        .write_inner_content(|xml| {
            let mut suites = suites.iter();
            suites.try_for_each(|(suite, totals)| write_suite(xml, suite, totals, items))
        })?;
    writeln!(xml.into_inner())
}

fn write_suite(
    xml: &mut Xml<'_>,
    suite: &str,
    totals: &Totals,
    items: Items<'_, '_>,
) -> io::Result<()> {
    xml.create_element("testsuite")
        .with_attribute(("name", &*inert::line(suite)))
        .with_attribute(("tests", &*totals.tests.to_string()))
        .with_attribute(("skipped", "0"))
        .with_attribute(("errors", &*totals.errors.to_string()))
        .with_attribute(("failures", &*totals.failures.to_string()))
        .write_inner_content(|xml| {
            let mut own = items().filter(|item| item.suite == suite);
            own.try_for_each(|item| write_test(xml, &item))
        })
        .map(drop)
}

fn write_test(xml: &mut Xml<'_>, item: &Item<'_>) -> io::Result<()> {
    let test = xml
        .create_element("testcase")
        .with_attribute(("name", &*inert::line(&item.name)))
        .with_attribute(("classname", &*inert::line(&item.suite)));
    let fault = match item.verdict {
        Verdict::Passed => return test.write_empty().map(drop),
        Verdict::Failed => "failure",
        Verdict::Inconclusive => "error",
    };
    let message = inert::line(&item.message);
    test.write_inner_content(|xml| {
        xml.create_element(fault)
            .with_attribute(("message", &*message))
            .with_attribute(("type", &*item.rule.id))
            .write_text_content(BytesText::new(&message))
            .map(drop)
    })
    .map(drop)
}
