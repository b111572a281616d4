"""Turns what went wrong over HTTP into a `CallError`, in the same way for every provider."""

import math

import httpx2

from thence.pipeline.reasoners.model.account import Account
from thence.pipeline.reasoners.model.messages import CallError, FailureKind
from thence.schemas.base import clean_text
from thence.schemas.redaction import REDACTED, redact_text

MESSAGE_CHARS = 200
"""Of the provider's explanation, which is shown in `status` and in traces."""

_SPEND_LIMITS = (
    "enforced_spend_limit_reached",
    "contract_spend_limit_reached",
    "insufficient_quota",
)
_KINDS: dict[int, FailureKind] = {
    **dict.fromkeys((400, 413, 422), "rejected"),
    **dict.fromkeys((408, 500, 504), "failed"),
    **dict.fromkeys((409, 429), "busy"),
}


def refused(
    response: httpx2.Response, code: object, message: object, account: Account
) -> CallError:
    status = response.status_code
    kind = _KINDS.get(status, "busy" if status >= 500 else "barred")
    detail = clean_text(": ".join(str(each) for each in (code, message) if each))
    detail = redact_text(detail.replace(account.key, REDACTED) if account.key else detail)
    reason = f"the model answered {status}" + (f" ({detail[:MESSAGE_CHARS]})" if detail else "")
    return CallError("barred" if code in _SPEND_LIMITS else kind, reason, wait=_wait(response))


def cut_off(cause: BaseException | None, timeout: float) -> CallError:
    if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.UnsupportedProtocol):
        return CallError("busy", "the model could not be reached")
    if isinstance(cause, httpx2.TimeoutException):
        return CallError("failed", f"the model timed out after {timeout:g} s", billed=True)
    return CallError("failed", "the connection to the model was lost", billed=True)


def _wait(response: httpx2.Response) -> float | None:
    try:
        seconds = float(response.headers.get("retry-after", ""))
    except ValueError:
        return None
    return seconds if math.isfinite(seconds) and seconds >= 0 else None
