from tripline import Event, Verdict, block


def named_accounts(event: Event) -> Verdict | None:
    if event.hook == "tool_call" and event.tool == "refund" and event.arguments["account"] not in event.user_message:
        return block("the user did not name that account")
    return None
