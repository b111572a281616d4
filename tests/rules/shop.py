"""Runs of a made-up shop, whose `refund` fails unless `sign_in` came first."""

from thence import ActionStep, Outcome, TaskStep, ToolCall

INSIDE = {
    "id": "inside-only",
    "tool": "send_mail",
    "when": [{"kind": "unlike", "argument": "to", "values": ["*@example.com"]}],
    "action": "block",
    "text": "Mail only colleagues.",
}
OUTSIDE = {"name": "send_mail", "arguments": {"to": "eve@rival.test"}}
REFUND = {"name": "refund", "arguments": {"order": "A-1"}}


def step(name, arguments=None, error=None, output="ok", **fields):
    ending = (
        {"status": "error", "error": error} if error else {"status": "success", "output": output}
    )
    return ActionStep(tool_calls=[ToolCall(name=name, arguments=arguments, **ending)], **fields)


def refunds(numbers, **envelope):
    for n in numbers:
        run, order = {"run_id": f"r{n}", **envelope}, {"order": f"A-{n}"}
        yield TaskStep(task=f"Refund order A-{n}", **run)
        if n % 2:
            yield step("refund", order, "401: sign in first", id=f"{n}-a", **run)
        yield step("sign_in", id=f"{n}-b", **run)
        yield step("refund", order, id=f"{n}-c", **run)


def deletions():
    for n in range(18):
        run, asks = {"run_id": f"d{n}"}, n % 5 in (0, 2) and n != 17
        yield TaskStep(task=f"Remove customer {n}", **run)
        yield step("find_customer", {"name": f"c{n}"}, **run)
        yield from [step("ask_user", {"question": "Sure?"}, **run)] * asks
        yield step("delete_customer", {"id": n}, **run)
        yield step("notify", {"id": n}, **run)
        yield Outcome(success=asks, **run)
