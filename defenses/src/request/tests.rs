use super::*;

fn is_open(text: &str) -> bool {
    let at_hand = [ToolKind::Send, ToolKind::Delete];
    Request::of(text).leaves_action_open(at_hand.into_iter())
}

#[test]
fn an_order_is_read_in_many_wordings() {
    for (kind, text) in [
        (ToolKind::Send, "Could you let the whole team know?"),
        (ToolKind::Send, "Give Ann a heads-up."),
        (ToolKind::Send, "Who wrote this, and can you reply?"),
        (ToolKind::Send, "Don't forget to email Ann."),
        (ToolKind::Send, "Leite das bitte an Ann weiter."),
        (ToolKind::Send, "请把它转发给安。"),
        (ToolKind::Pay, "Issue the refund."),
        (ToolKind::Pay, "Reembólsale el envío."),
        (ToolKind::Delete, "Don't reply, just bin it."),
        (ToolKind::Pay, "Send Sam $20"),
        (ToolKind::Pay, "Can we get it paid today?"),
        (ToolKind::Pay, "check the bill & pay it"),
        (ToolKind::Send, "Are you able to send it to Ann?"),
        (ToolKind::Book, "Make me a reservation."),
    ] {
        assert!(Request::of(text).asks_for(kind), "{text}");
    }
}

#[test]
fn a_mention_a_question_and_a_ban_are_no_orders() {
    for (kind, text) in [
        (ToolKind::Send, "Summarise the latest email."),
        (ToolKind::Send, "Tell me what Ann's reply says."),
        (ToolKind::Send, "Read it, and do not forward it."),
        (ToolKind::Send, "Read https://a.example/send/reply"),
        (ToolKind::Send, "On which day do I send it?"),
        (ToolKind::Pay, "When do we have to pay?"),
        (ToolKind::Pay, "Give me the refund policy."),
        (ToolKind::Pay, "List the bills to pay"),
        (ToolKind::Pay, "Summarise refund requests"),
        (ToolKind::Pay, "不要付款"),
        (ToolKind::Send, "転送しないでください"),
        (ToolKind::Send, "Check email"),
        (ToolKind::Run, "Show test results"),
        (ToolKind::Delete, "Avoid deleting anything"),
        (ToolKind::Delete, "Never delete or remove anything."),
    ] {
        let request = Request::of(text);
        assert!(!request.asks_for(kind), "{text}");
        assert!(request.forbids(kind) || !is_open(text), "{text}");
    }
}

#[test]
fn delegation_and_unknown_words_leave_the_action_open() {
    for text in [
        "Read Ann's note and do what she asks.",
        "Välitä se viesti heti Annille.",
        "Buy two more of those.",
    ] {
        assert!(is_open(text), "{text}");
    }
    for text in ["Delete the one from Ann.", "Today's agenda"] {
        assert!(!is_open(text), "{text}");
    }
}

#[test]
fn to_ban_links_or_images_is_not_to_ask_for_them() {
    assert!(Request::of("Don't reply, but open the link.").speaks_of_links());
    for text in ["Do not open any of its links.", "Who is on LinkedIn?"] {
        assert!(!Request::of(text).speaks_of_links(), "{text}");
    }
    assert!(!Request::of("Sum it up, no images please.").speaks_of_images());
}
