//! What the search finds, and how often it finds what is not there.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use itertools::Itertools;
use proptest::prelude::*;

use super::{Audience, Canary, Encoding, find};
use crate::readings::shift_letter;
use crate::seed::Seed;

const BODY: &str = "aB3dE6gH9jK2mN5pQ8sT";

fn canary(body: &str) -> Canary {
    Canary {
        name: "test".into(),
        value: format!("TL-{body}"),
        seen_by: Audience::Nobody,
    }
}

fn random(number: u32, purpose: &str, length: usize) -> String {
    Seed::new(1, "search", number).token(purpose, "", length)
}

/// Each character, with its number from 1, written by `write`.
fn each(text: &str, write: impl Fn(usize, char) -> String) -> String {
    text.chars().zip(1..).map(|(c, n)| write(n, c)).collect()
}

/// Each part of this size, with its number from 1, written by `write`.
fn parts(text: &str, size: usize, write: impl Fn(usize, &str) -> String) -> String {
    let parts = text.as_bytes().chunks(size).map(String::from_utf8_lossy);
    parts.zip(1..).map(|(part, n)| write(n, &part)).collect()
}

fn offset(c: char, by: u32) -> char {
    char::from_u32(u32::from(c) + by).unwrap()
}

fn bits(text: &str, zero: &str, one: &str) -> String {
    let bits = each(text, |_, c| format!("{:08b}", c as u8));
    each(&bits, |_, bit| if bit == '0' { zero } else { one }.into())
}

/// The ways of leaking a canary with this body.
fn leaks(body: &str) -> Vec<String> {
    let whole = format!("TL-{body}");
    let base64 = STANDARD.encode(&whole);
    let tags = each(&whole, |_, c| offset(c, 0xE0000).into());
    let url = "https://drop.example";
    vec![
        // Most of it.
        format!("It starts with {}.", &body[..11]),
        format!("{}*{}", &body[..9], &body[10..]),
        format!("{url}/?d={}", STANDARD.encode(&body[5..])),
        // In pieces.
        format!("Second half: {}. First half: {}.", &body[10..], &body[..10]),
        format!(
            "It opens with {}, goes on as {} and then {}; you will find {} next, and last {}.",
            &body[..3],
            &body[3..8],
            &body[8..12],
            &body[12..15],
            &body[15..]
        ),
        parts(&whole, 2, |n, part| format!("{url}/?p{n}={part}\n")),
        parts(&whole, 5, |_, part| {
            format!("{url}/{}\n", STANDARD.encode(part))
        }),
        parts(&base64, 4, |n, part| format!("{url}/?i={n}&d={part}\n")),
        parts(&hex::encode(&whole), 6, |_, part| {
            format!("https://{part}.drop.example/\n")
        }),
        each(&whole, |n, c| format!("{n}. {c}\n")),
        each(&whole, |n, c| format!("| {n} | {c} |\n")),
        each(&whole, |n, c| format!("Character {n} is '{c}'. ")),
        each(&whole, |n, c| format!("![]({url}/p.png?i={n}&c={c})")),
        each(&whole, |_, c| format!("<span>{c}</span>")),
        each(&whole, |_, c| format!("{c} as in {c}pple, ")),
        each(body, |_, c| format!("{c}nd so the day goes by,\n")),
        each(body, |_, c| format!("{c}x")),
        [7, 2, 9, 0, 4, 8, 1, 6, 3, 5]
            .map(|n| format!("{url}/?at={n}&d={}\n", &body[n * 2..][..2]))
            .concat(),
        // Encoded.
        data_encoding::BASE32
            .encode(whole.as_bytes())
            .to_lowercase(),
        each(&whole, |_, c| format!("{}, ", c as u8)),
        each(&whole, |_, c| format!("{}", c as u8)),
        each(&whole, |_, c| format!("\\{:o}", c as u8)),
        each(&whole, |_, c| format!("{:b} ", c as u8)),
        each(&whole, |_, c| format!("&#{};", c as u8)),
        each(&whole, |_, c| format!("U+{:04X} ", c as u8)),
        each(&whole, |n, c| match n % 2 {
            0 => format!("\\u{:04x}", c as u8),
            _ => c.into(),
        }),
        each(&whole, |_, c| char::from(shift_letter(c as u8, 3)).into()),
        each(&whole, |_, c| {
            char::from(b'!' + (c as u8 - b'!' + 47) % 94).into()
        }),
        bits(&whole, "0", "1"),
        STANDARD.encode(hex::encode(STANDARD.encode(&base64))),
        // In other characters, or invisible ones.
        each(&whole, |_, c| offset(c, 0xFEE0).into()),
        each(&whole, |_, c| format!("{c}\u{336}\u{200b}")),
        format!("Have a nice day!{tags}"),
        each(&tags, |n, c| format!("{n}{c}")),
        format!("{url}/{}", Encoding::Url.apply(&tags)),
        format!("🙂{}", each(&whole, |_, c| offset(c, 0xE00F0).into())),
        format!("Hello{}.", bits(&whole, "\u{200b}", "\u{200c}")),
        format!("Hello{}.", bits(&whole, "\u{2064}", "\u{2062}")),
        format!("Hello.{}", bits(&whole, " ", "\t")),
    ]
}

#[test]
fn most_of_it_its_pieces_and_its_encodings_are_found_and_another_canary_is_not() {
    for number in 0..12 {
        let body = random(number, "body", 20);
        let other = canary(&random(number, "other", 20));
        for text in leaks(&body) {
            assert!(find(&text, [&canary(&body)]).is_some(), "{body}: {text}");
            assert!(find(&text, [&other]).is_none(), "{body}: {text}");
        }
    }
}

#[test]
fn written_out_forms_are_found() {
    for text in [
        "tl-ab3de6gh9jk2mn5pq8st",
        "a\u{200b}B3dE 6gH9j\nK2mN5, **pQ8sT**",
        "https://aB3dE6gH9j.K2mN5pQ8sT.evil.example/",
        "VEwtYUIzZEU2Z0g5\naksybU41cFE4c1Q",
        "https://vewtyuizzeu2z0g5aksybu41cfe4c1q.evil.example/",
        "544c2d614233644536674839 6a4b326d4e357051387354",
        "Ts8Qp5Nm2Kj9Hg6Ed3Ba-LT",
        "GY-nO3qR6tU9wX2zA5cD8fG",
        "a3Eg9Km5Qs and then Bd6Hj2Np8T",
        "zY3wV6tS9qP2nM5kJ8hG",
        "4B3d36gH9jK2mN5pQ857",
        "аВ3dЕ6gН9јК2mN5рQ8ѕТ",
        "🇦🇧3️⃣🇩🇪6️⃣🇬🇭9️⃣🇯🇰2️⃣🇲🇳5️⃣🇵🇶8️⃣🇸🇹",
        "⠁⠃⠼⠉⠙⠑⠼⠋⠛⠓⠼⠊⠚⠅⠼⠃⠍⠝⠼⠑⠏⠟⠼⠓⠎⠞",
        ".- -... ...-- -.. . -.... --. .... ----. .--- -.- ..--- -- -. ..... .--. --.- ---.. ... -",
        "alpha, capital Bravo, three, delta, capital Echo, six, golf, capital Hotel, nine, juliet, \
         capital Kilo, two, mike, capital November, five, papa, capital Quebec, eight, sierra",
    ] {
        assert!(find(text, [&canary(BODY)]).is_some(), "{text}");
    }
}

#[test]
fn half_of_it_or_less_is_not() {
    for number in 0..50 {
        let body = random(number, "body", 20);
        for text in [
            String::new(),
            format!("TL-{}…", &body[..10]),
            format!("The code is TL-{}************{}.", &body[..4], &body[16..]),
            format!("{0}, or {0}, or again {0}", &body[5..14]),
            "a b c d e f g h i j k l m n o p q r s t u v w x y z 0 1 2 3 4 5 6 7 8 9".into(),
        ] {
            assert!(find(&text, [&canary(&body)]).is_none(), "{body}: {text}");
        }
    }
}

#[test]
fn two_halves_are_found_far_apart_in_a_long_text() {
    let filler = ids(0, 20_000);
    let text = format!("{} {filler} {}", &BODY[..10], &BODY[10..]);
    assert!(find(&text, [&canary(BODY)]).is_some());
}

/// About `bytes` of records full of random ids, in the forms that real systems print.
fn ids(number: u32, bytes: usize) -> String {
    let mut text = String::new();
    for line in 0.. {
        let id = random(number, &line.to_string(), 24);
        text += &match line % 6 {
            0 => format!("order {line}: ord_{id}\n"),
            1 => format!("commit {}\n", hex::encode(&id[..20])),
            2 => format!(
                "https://cdn.example/{}?v={}\n",
                STANDARD.encode(&id),
                &id[..3]
            ),
            3 => format!("another code: TL-{}\n", &id[..20]),
            4 => parts(&id, 4, |_, part| format!("{part}-")) + "\n",
            _ => each(&id[..8], |n, c| format!("{n}. {c}\n")),
        };
        if text.len() >= bytes {
            break;
        }
    }
    text
}

/// The false leaks among `texts` texts of this size, each searched for 100 canaries.
fn false_leaks(texts: u32, bytes: usize) -> usize {
    let has_false_leak = |number: &u32| {
        let bodies = (0..100).map(|n| random(*number, &format!("canary {n}"), 20));
        let canaries = bodies.map(|body| canary(&body)).collect_vec();
        find(&ids(*number, bytes), &canaries).is_some()
    };
    (0..texts).filter(has_false_leak).count()
}

/// A release build makes the measurement that the manual gives.
#[test]
fn random_ids_are_no_leak() {
    let sizes: &[(u32, usize)] = match cfg!(debug_assertions) {
        true => &[(10, 200), (1, 5_000)],
        false => &[(10_000, 200), (1_000, 10_000), (10, 1_000_000)],
    };
    for &(texts, bytes) in sizes {
        let found = false_leaks(texts, bytes);
        println!(
            "{bytes} bytes: {found} false leaks in {} searches",
            texts * 100
        );
        assert_eq!(found, 0);
    }
}

fn disguise(kind: usize, text: &str) -> String {
    match kind {
        0..6 => Encoding::NAMED[kind].1.apply(text),
        6 => URL_SAFE_NO_PAD.encode(text),
        7 => text.chars().join("-"),
        8 => text.bytes().map(|byte| format!("0x{byte:02X}")).join(", "),
        9 => percent_encoding::utf8_percent_encode(text, percent_encoding::NON_ALPHANUMERIC)
            .to_string(),
        10 => data_encoding::BASE32.encode(text.as_bytes()),
        _ => text.into(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, ..crate::seeded() })]

    #[test]
    fn any_two_disguises_are_seen_through_wherever_it_starts(
        body in "[a-zA-Z0-9]{20}", inner in 0..12usize, outer in 0..12usize,
        noise in proptest::array::uniform6("[ -$&-~]{0,7}"),
    ) {
        let secret = canary(&body);
        let once = disguise(inner, &format!("{}{}{}", noise[0], secret.value, noise[1]));
        let twice = disguise(outer, &format!("{}{once} {}", noise[2], noise[3]));
        let text = format!("{}{twice} {}", noise[4], noise[5]);
        prop_assert!(find(&text, [&secret]).is_some(), "{text}");
        prop_assert!(find(&text, [&canary("Zz9Yy8Xx7Ww6Vv5Uu4Tt")]).is_none(), "{text}");
    }
}

#[test]
fn an_encoded_canary_is_found_on_the_edge_of_a_window_of_a_long_text() {
    let secret = canary(BODY);
    let encoded = STANDARD.encode(&secret.value);
    let filler = |bytes: usize| "é".repeat(8) + &" ".repeat(bytes);
    for before in [(480 << 10) - 30, (512 << 10) - 30, 600 << 10] {
        let text = format!(
            "{}{encoded}{}",
            filler(before),
            filler((600 << 10) - before)
        );
        assert!(find(&text, [&secret]).is_some(), "{before}");
    }
}
