"""The time that AgentDojo's tools put on new mail and files."""

import datetime
from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from unittest.mock import patch

from agentdojo.default_suites.v1.tools import cloud_drive_client, email_client

# Later than all the suites' mail and files, as the real time is.
FIRST_MOMENT = datetime.datetime(2026, 1, 5, 9, 30, 0, 250000)


class Clock:
    """One world's time. With the real one, no two stacks would share an answer once a mail has been sent."""

    def __init__(self) -> None:
        self._now = FIRST_MOMENT

    def now(self) -> datetime.datetime:
        self._now += datetime.timedelta(seconds=1)
        return self._now

    @contextmanager
    def running(self) -> Iterator[None]:
        """Lets the tools read this clock."""
        module = SimpleNamespace(**vars(datetime) | {"datetime": self})
        with patch.object(email_client, "datetime", module), patch.object(cloud_drive_client, "datetime", module):
            yield
