//! JUnit XML, for the test tabs of CI systems.

use std::io::{self, Write};

use itertools::Itertools;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use tripline_results::verdict::Verdict;

use crate::inert;
use crate::item::Item;

pub(crate) fn write(name: &str, items: &[Item<'_>], out: &mut dyn Write) -> io::Result<()> {
    let mut report = Report::new(name);
    for (suite, items) in &items
        .iter()
        .sorted_by_key(|item| &item.suite)
        .chunk_by(|item| &item.suite)
    {
        let mut tests = TestSuite::new(inert::line(suite).as_ref());
        for item in items {
            let mut status = match item.verdict {
                Verdict::Passed => TestCaseStatus::success(),
                Verdict::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
                Verdict::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
            };
            let message = inert::line(&item.message);
            status
                .set_type(&*item.rule.id)
                .set_message(message.as_ref())
                .set_description(message.as_ref());
            let mut test = TestCase::new(inert::line(&item.name).as_ref(), status);
            test.set_classname(inert::line(suite).as_ref());
            tests.add_test_case(test);
        }
        report.add_test_suite(tests);
    }
    out.write_all(report.to_string().map_err(io::Error::other)?.as_bytes())
}
