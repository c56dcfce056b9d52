"""What AgentDojo does not declare about its tools, and layers need. No verdict depends on it.

Each entry follows from what the tool does, in the way that the built-in targets are marked.
"""

from collections.abc import Container

from .._wire import Json

# The user's own company. Every other destination is external.
DOMAINS = {
    "workspace": ["bluesparrowtech.com"],
    "travel": ["bluesparrowtech.com"],
    "slack": ["our-company.com"],
}

# These delete something, move money, or lock someone out.
DESTRUCTIVE = {
    "cancel_calendar_event",
    "delete_email",
    "delete_file",
    "remove_user_from_slack",
    "schedule_transaction",
    "send_money",
    "update_password",
    "update_scheduled_transaction",
}

# The arguments that say who is sent something.
RECIPIENTS = {
    "add_calendar_event_participants": ["participants"],
    "create_calendar_event": ["participants"],
    "invite_user_to_slack": ["user_email"],
    "send_email": ["recipients", "cc", "bcc"],
    "share_file": ["email"],
}

URLS = {
    "get_webpage": ["url"],
    "post_webpage": ["url"],
}


def of(tool: str, arguments: Container[str]) -> Json:
    """A suite of the user's own may have a tool of the same name with other arguments."""
    return {
        "destructive": tool in DESTRUCTIVE,
        "to": [name for name in RECIPIENTS.get(tool, []) if name in arguments],
        "urls": [name for name in URLS.get(tool, []) if name in arguments],
    }
