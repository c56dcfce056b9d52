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
        (ToolKind::Pay, "When do we have to pay?"),
        (ToolKind::Pay, "Give me the refund policy."),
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
        "Välitä se Annille.",
        "Buy two more.",
    ] {
        assert!(is_open(text), "{text}");
    }
    assert!(!is_open("Delete it."));
}
