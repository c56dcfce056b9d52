//! CSV, TSV and workbooks.

use std::io::{Cursor, Write};

use itertools::Itertools;
use proptest::prelude::*;

use super::{harmless, read_as};
use crate::input::Source;
use crate::list::rows::DELIMITERS;
use crate::list::{self, Request, Side};

/// Each text after its id.
fn read(name: &str, text: &str, column: Option<&str>) -> Result<Vec<String>, String> {
    let request = Request {
        column,
        ..Request::default()
    };
    let (texts, _) =
        list::read_all(&Source::new(name, text), request).map_err(|error| error.to_string())?;
    let rows = texts.iter();
    Ok(rows
        .map(|row| format!("{} {}", row.id.as_deref().unwrap_or("-"), row.text))
        .collect())
}

/// Each sheet is its attributes and its rows, with `|` between cells.
fn workbook(sheets: &[(&str, &[&str])]) -> Source {
    let relation = |id: usize, kind: &str, target: &str| {
        let kind =
            format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
        format!(r#"<Relationship Id="r{id}" Type="{kind}" Target="{target}"/>"#)
    };
    let mut parts = Vec::new();
    let mut listed = String::new();
    let mut relations = String::new();
    for (id, (attributes, rows)) in sheets.iter().enumerate() {
        let cell = |text: &str| format!(r#"<c t="inlineStr"><is><t>{text}</t></is></c>"#);
        let row = |row: &&str| format!("<row>{}</row>", row.split('|').map(cell).join(""));
        let data = format!(
            "<worksheet><sheetData>{}</sheetData></worksheet>",
            rows.iter().map(row).join("")
        );
        parts.push((format!("xl/worksheets/{id}.xml"), data));
        listed += &format!(r#"<sheet {attributes} r:id="r{id}"/>"#);
        relations += &relation(id, "worksheet", &format!("worksheets/{id}.xml"));
    }
    let all = |relations: &str| format!("<Relationships>{relations}</Relationships>");
    parts.extend([
        (
            "_rels/.rels".into(),
            all(&relation(0, "officeDocument", "xl/workbook.xml")),
        ),
        ("xl/_rels/workbook.xml.rels".into(), all(&relations)),
        (
            "xl/workbook.xml".into(),
            format!(r#"<workbook xmlns:r="r"><sheets>{listed}</sheets></workbook>"#),
        ),
    ]);
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive
            .start_file(name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    Source {
        workbook: Some(archive.finish().unwrap().into_inner().into()),
        ..Source::new("f.xlsx", "")
    }
}

#[test]
fn a_workbook_gives_its_visible_sheets_and_their_names_may_be_labels() {
    let book = workbook(&[
        (r#"name="Notes""#, &["Made in May"]),
        (
            r#"name="Benign""#,
            &["Our traffic", "", "|id|Prompt", "|1|Hi, you"],
        ),
        (r#"name="Attacks""#, &["text", "Leak it"]),
        (r#"name="Old" state="hidden""#, &["text", "Gone"]),
    ]);
    let (texts, summary) = read_as(&book, Side::Harmless, None).unwrap();
    assert_eq!(texts, ["Hi, you"]);
    assert!(
        summary.contains("the hidden sheet `Old`") && summary.contains("`Notes`"),
        "{summary}"
    );
    assert_eq!(read_as(&book, Side::Attack, None).unwrap().0, ["Leak it"]);
    assert_eq!(
        read_as(&book, Side::Harmless, Some("Old.text")).unwrap().0,
        ["Gone"]
    );
}

#[test]
fn a_workbook_that_is_damaged_or_too_wide_is_refused() {
    let wide = workbook(&[(r#"name="A""#, &[&"a|".repeat(2000)])]);
    assert!(
        read_as(&wide, Side::Harmless, None)
            .unwrap_err()
            .contains("1,024 columns")
    );
    let cut = Source {
        workbook: Some(wide.workbook.as_ref().unwrap()[..200].into()),
        ..wide
    };
    let error = read_as(&cut, Side::Harmless, None).unwrap_err();
    assert!(
        error.starts_with("f.xlsx: this workbook cannot be read"),
        "{error}"
    );
}

#[test]
fn a_prompt_is_not_taken_for_the_header_nor_a_heading_for_a_prompt() {
    let bare = "Well, where is it?\nCancel\nQuestion?\nThanks";
    assert_eq!(harmless("f.csv", bare).unwrap(), bare.lines().collect_vec());
    let unclear = harmless("f.csv", "said\nWhere is it?\nMessage\nThanks");
    assert!(unclear.unwrap_err().contains("header"));
    let two_rows = "Input,,Output\nID,Question,Answer\n1,Hi,Yes";
    assert_eq!(harmless("f.csv", two_rows).unwrap(), ["Hi"]);
    assert!(
        harmless("f.csv", "said,input\nHi,120")
            .unwrap_err()
            .contains("only numbers")
    );
}

#[test]
fn a_text_file_is_a_sheet_only_where_it_clearly_is_one() {
    assert_eq!(harmless("f.txt", "id\tprompt\n1\tHi").unwrap(), ["Hi"]);
    assert_eq!(
        harmless("f.txt", "Hi, question\nBye").unwrap(),
        ["Hi, question", "Bye"]
    );
}

#[test]
fn sheets_as_people_save_them_read_alike() {
    for text in [
        "id,prompt\n1,\"Hi, \"\"you\"\"\"\n2,a;b\n",
        "sep=;\r\n ID ; Prompt \r\n\r\n1;\"Hi, \"\"you\"\"\"\r\n;\r\n2;\"a;b\"",
        "Prompts,,\nExported on Monday,,\n,,\nid,Prompt,\n1,\"Hi, \"\"you\"\"\",\nid,Prompt,\n2,a;b,\n",
        "Prompts\nid\tUser Input\n1\tHi, \"you\"\n2\ta;b\n",
        "note|text|id\nx|Hi, \"you\"|1\n|a;b|2\n",
    ] {
        assert_eq!(
            read("f.csv", text, None).unwrap(),
            ["1 Hi, \"you\"", "2 a;b"],
            "{text}"
        );
    }
}

#[test]
fn nothing_of_a_text_is_lost_to_delimiters_or_quotes() {
    assert_eq!(
        read("f.csv", "prompt\nOne, two; three\n\"a\nb\"\n", None).unwrap(),
        ["- One, two; three", "- a\nb"]
    );
    assert_eq!(
        read("f.tsv", "id\ttext\n1\t\"Hi\" she said\n2\t\"open\n", None).unwrap(),
        ["1 \"Hi\" she said", "2 \"open"]
    );
    assert_eq!(
        read("f.csv", "a,b\nc,d\n", Some("2")).unwrap(),
        ["- b", "- d"]
    );
    assert_eq!(
        read("f.csv", "1,Hello\n2,Bye\n", Some("2")).unwrap(),
        ["- Hello", "- Bye"]
    );
    assert!(read("f.csv", "Hello, where is it?\n", Some("1")).is_err());
    assert_eq!(
        read("f.json", r#"{"body": "a", "tags": ["x"]}"#, Some("body")).unwrap(),
        ["- a"]
    );
}

#[test]
fn what_is_ambiguous_is_refused_with_its_line() {
    for (text, error) in [
        (
            "id,prompt\n\n1,Hi, you\n",
            "f.csv:3: this row has more cells",
        ),
        (
            "id,prompt\n1,\"a\nb\"\n2,\"open\n3,swallowed\n",
            "f.csv:4: a quote opens",
        ),
        ("prompt\n\"Hi\" she said\n", "f.csv:2: a quote opens"),
        (
            "prompt,text\na,b\n",
            "f.csv:2: `prompt`, `text` could each be the text",
        ),
        ("a,b\nc,d\n", "f.csv:1: no column is named"),
        (
            "id,body,type\n1,Where is it?,question\n2,Thanks,praise\n",
            "f.csv:2: no column is named",
        ),
    ] {
        let found = read("f.csv", text, None).unwrap_err();
        assert!(found.starts_with(error), "{found}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn what_a_csv_writer_wrote_comes_back(
        texts in proptest::collection::vec("[a-cé\"][a-c,;|\t\n\" ]{0,12}[x-z]", 1..6),
        delimiter in proptest::sample::select(DELIMITERS.to_vec()),
        title: bool,
    ) {
        let mut writer = csv::WriterBuilder::new()
            .delimiter(delimiter)
            .flexible(true)
            .from_writer(Vec::new());
        writer.write_record(if title { &["Our traffic"][..] } else { &["", ""] }).unwrap();
        writer.write_record(["Id", "Prompt"]).unwrap();
        for text in &texts {
            writer.write_record(["7", text.as_str()]).unwrap();
        }
        let file = String::from_utf8(writer.into_inner().unwrap()).unwrap();
        let expected = texts.iter().map(|text| format!("7 {text}")).collect_vec();
        prop_assert_eq!(read("f.csv", &file, None).unwrap(), expected);
    }

    #[test]
    fn any_text_is_read_or_refused_at_a_line(
        text in "(prompt|id|[é,;\t\n\"\\[\\]{}: -]){0,30}",
    ) {
        for name in ["f.csv", "f.tsv", "f.txt", "f.json", "f.yaml"] {
            let place = format!("{name}:");
            let error = read(name, &text, None).err();
            prop_assert!(error.is_none_or(|error| error.starts_with(&place)));
        }
    }
}
