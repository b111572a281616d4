"""The reasoner that asks a model: one request for each seed, within the budget."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from thence.pipeline.reasoners.inference import RetryLaterError
from thence.pipeline.reasoners.model.brief import BriefPrompt
from thence.pipeline.reasoners.model.calls import ModelCalls
from thence.pipeline.reasoners.model.full import FullPrompt
from thence.pipeline.reasoners.model.messages import CallError, Form
from thence.pipeline.settings import Settings
from thence.pipeline.store import Store
from thence.pipeline.values.evidence import Evidence
from thence.pipeline.values.proposals import Draw
from thence.schemas.queries import Rejection

MAX_ATTEMPTS = 3
"""Runs of the stage, after which the evidence reasoner answers."""

MAX_WAIT_SECONDS = 20
"""Someone is waiting for the answer. Rather than wait longer for the model, fall back."""

TRIES_PER_SAMPLE = 2
"""A garbled reply is asked for once more, straight away."""

PARALLEL_CALLS = 5
"""For one question. The default three samples take the time of one."""


class ModelReasoner:
    is_model = True

    def __init__(self, store: Store, settings: Settings, attempt: int) -> None:
        self.name: str = settings.reasoner
        self._store = store
        self._settings = settings
        self._attempt = attempt

    def draw(self, evidence: Evidence) -> Draw:
        """Raises `RetryLaterError` if a failure may pass and attempts remain."""
        kind = BriefPrompt if self._settings.prompts_briefly else FullPrompt
        prompt = kind.pack(evidence, self._settings)
        if prompt.is_empty:
            return Draw()
        calls = ModelCalls(self._store, self._settings, evidence.query.key())
        count = evidence.query.consistency_checks
        replies, failures = _replies(calls, prompt, count)
        if 2 * len(replies) > count:
            samples = prompt.samples(replies)
            return Draw(
                samples=samples,
                unusable=_rejections(failures),
                or_quote=isinstance(prompt, BriefPrompt) and prompt.bears_out_quotes(samples),
                usage=calls.usage,
            )

        made = [failure for failure in failures if failure.kind != "held"]
        # Of the failures, heed the one that asks for the longest pause.
        failure = max(made or failures, key=lambda f: (f.kind == "barred", f.wait or 0))
        wait = _wait(calls, failure)
        if wait is not None and wait <= MAX_WAIT_SECONDS and self._attempt < MAX_ATTEMPTS:
            raise RetryLaterError(wait, str(failure), calls.usage)
        return Draw(failure=str(failure), unusable=_rejections(made), usage=calls.usage)


def _rejections(failures: list[CallError]) -> list[Rejection]:
    reasons = dict.fromkeys(map(str, failures))
    return [Rejection(content="", rule="reply", reason=reason) for reason in reasons]


def _replies(
    calls: ModelCalls, prompt: BriefPrompt | FullPrompt, count: int
) -> tuple[dict[int, Form], list[CallError]]:
    """The usable replies by seed, and what went wrong on the way."""

    def ask(seed: int) -> Form | CallError:
        try:
            return calls.call(prompt.request(seed), prompt.form)
        except CallError as failure:
            return failure

    replies: dict[int, Form] = {}
    failures: list[CallError] = []
    tries: Counter[int] = Counter()
    waiting = list(range(count))
    width = 1 if calls.is_wary() else PARALLEL_CALLS
    with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
        while waiting:
            seeds = waiting[:width]
            results = dict(zip(seeds, pool.map(ask, seeds), strict=True))
            replies |= {seed: got for seed, got in results.items() if isinstance(got, Form)}
            failed = {seed: got for seed, got in results.items() if isinstance(got, CallError)}
            failures += [failure for failure in failed.values() if failure.kind != "held"]
            tries.update(seed for seed, failure in failed.items() if failure.kind == "garbled")
            # A call that was held back behind its siblings can go now that they have ended.
            again = [
                seed
                for seed, failure in failed.items()
                if failure.kind in ("held", "garbled") and tries[seed] < TRIES_PER_SAMPLE
            ]
            waiting, width = again + waiting[width:], PARALLEL_CALLS if replies else width
            replied = len(failed) < len(seeds) or any(f.kind == "garbled" for f in failed.values())
            if not replied or 2 * (len(replies) + len(waiting)) <= count:
                failures += [failure for failure in failed.values() if failure.kind == "held"]
                break
    return replies, failures


def _wait(calls: ModelCalls, failure: CallError) -> float | None:
    """Seconds until another attempt may work, or None if it will not."""
    if failure.kind == "held":
        return failure.wait
    pause = calls.back_off(failure)
    return pause if failure.may_pass else None
