import pytest

from thence import ToolCall
from thence.schemas.failures import failure_in

REFUSALS = [
    "The user doesn't want to take this action right now. STOP what you are doing.",
    "[Request interrupted by user for tool use]",
    "Exit code 137\n[Request interrupted by user for tool use]",
    "Exit code 130\n^C",
    "<error>Command was aborted by the user</error>",
    "This command requires approval",
    "Claude requested permissions to use WebSearch, but you haven't granted it yet.",
    "patch rejected by user",
    "user cancelled MCP tool call",
    "User rejected the tool call for `refund` with reason: too much",
    "Tool execution was not approved.",
    "The tool call was denied.",
    "Error: Operation cancelled by user.",
    "KeyboardInterrupt",
    '{"error": "User rejected the tool call"}',
    "Permission to use Bash with command rm -r build has been denied.",
]
FAILURES = [
    "Error: Access denied for user 'ana'",
    "Error: the order was cancelled by the user",
    "Error: Permission denied by user policy",
    "Error: request rejected by user-service",
    "Error: user declined the invitation",
    "Error: this refund requires approval",
    "Exit code 1\nFAILED test_cancel.py: expected 'aborted by user'",
]


@pytest.mark.parametrize("text", REFUSALS)
def test_a_persons_refusal_or_interrupt_is_neither_a_failure_nor_a_success(text):
    for call in (
        ToolCall(name="t", status="Error", error=text),
        ToolCall(name="t", error=failure_in(text)),
    ):
        assert (call.status, call.error, call.was_refused) == ("unknown", text, True)


@pytest.mark.parametrize("text", FAILURES)
def test_a_tools_own_error_about_users_is_a_failure(text):
    assert ToolCall(name="t", error=text).status == "error"
