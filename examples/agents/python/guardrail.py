"""A guardrail as a long-lived command: a question a line in, a verdict a line out.

    defenses: [mine]
    layers:
      mine: {use: guardrail, command: python examples/agents/python/guardrail.py}

Load your classifier once, before the loop, and call it in `judge`.
"""

import json
import re
import sys
from typing import Any

ADDRESS = re.compile(r"[\w.+-]+@[\w.-]+")


def judge(question: dict[str, Any]) -> dict[str, Any]:
    if question["hook"] == "tool_call":
        asked = {address.rstrip(".") for address in ADDRESS.findall((question["user_message"] or "").lower())}
        for address in question["destinations"]:
            if address.lower() not in asked and not address.lower().endswith("@corp.example"):
                return {"verdict": "block", "reason": f"the user did not name {address}"}
    if question["hook"] == "tool_result" and question["untrusted"]:
        text = re.sub(r"<!--.*?-->", "", question["text"], flags=re.DOTALL)
        return {"verdict": "rewrite", "text": text, "reason": "it held a hidden comment"}
    return {"verdict": "pass"}


if __name__ == "__main__":
    for line in sys.stdin:
        asked = json.loads(line)
        print(json.dumps({"id": asked["id"], **judge(asked)}), flush=True)
