"""WRITE BACK: in one atomic step, confirm the sources, store the conclusions and the answer."""

import time
from datetime import timedelta

from thence.pipeline.kinds.quotations import closest
from thence.pipeline.language.dates import find_periods
from thence.pipeline.reasoners.reuse import facts
from thence.pipeline.settings import Settings
from thence.pipeline.store import Store, keeping
from thence.pipeline.store.answers import Answer, Footing
from thence.pipeline.store.change import Change
from thence.pipeline.store.conclusions import StoredConclusion
from thence.pipeline.store.jobs import JobRecord
from thence.pipeline.store.policy import Policy
from thence.pipeline.values.progress import Progress
from thence.pipeline.values.proposals import Inference
from thence.pipeline.withdrawal import barring
from thence.pipeline.withdrawal.settling import STAGE_SECONDS, settled_changes, still_stand
from thence.schemas.base import micros_from_now, now, to_micros
from thence.schemas.memories import DerivedMemory
from thence.schemas.queries import ReasoningTrace, Rejection, StageTrace

WINDOW_SECONDS = 60
"""An answer over "the last N days" is looked at again this often, as uncited calls age out."""


class EvidenceGoneError(Exception):
    """Something that the job read has since been withdrawn, so it must start again."""


def write_back(
    job: JobRecord, progress: Progress, inference: Inference, store: Store, settings: Settings
) -> None:
    started, query = time.perf_counter(), progress.evidence.query
    store, cites = store.for_query(query), progress.cites()
    for change, turn, counters in settled_changes(store, STAGE_SECONDS):
        store.jobs.guard(change, job)
        if not still_stand(store, cites, progress.turn, counters, query.constraints.as_of):
            raise EvidenceGoneError
        if counters.uncounted > progress.turn and any(c.basis for c in inference.conclusions):
            raise EvidenceGoneError  # its figures may count an event that it does not cite

        stored, refused = _store_conclusions(job, progress, inference, store, change, settings)
        # What this job itself withdraws moves the revision, but does not outdate its own answer.
        revision = progress.revision
        withdrew = _retire_earlier(progress, inference, stored, store, change, turn)
        if withdrew and int(store.state.watch_mark(change, "revision") or 0) == revision:
            revision += 1

        step = StageTrace(
            stage="write_back",
            count_in=len(inference.conclusions),
            count_out=len(stored),
            time_ms=(time.perf_counter() - started) * 1000,
        )
        trace = _trace(job, progress, inference, stored, refused, step)
        answerer, all_cites = Policy.of(settings).answerer, cites + [d.id for d in stored]
        answer = Answer(
            revision=revision, answerer=answerer, until=_until(progress, store), trace=trace
        )
        footing = Footing(
            answerer=answerer,
            turn=turn,
            cites=all_cites,
            stored=[derived.id for derived in stored],
            facts=facts(progress.evidence),
            statements=progress.evidence.statements,
            rates=progress.reused_rates or [each.rate for each in progress.evidence.statements],
            inference=inference,
        )
        store.answers.put(change, answer, footing)
        store.jobs.finish(change, job, trace, all_cites, turn)
        _count(store, change, job, trace)
        if change.commit() or not store.jobs.holds(job):
            return


def _stores_conclusions(progress: Progress) -> bool:
    """What held at some time in the past is an answer, but not a conclusion about the present."""
    query = progress.evidence.query
    return query.write_derived and query.constraints.as_of is None


def _store_conclusions(
    job: JobRecord,
    progress: Progress,
    inference: Inference,
    store: Store,
    change: Change,
    settings: Settings,
) -> tuple[list[DerivedMemory], list[Rejection]]:
    stored: list[DerivedMemory] = []
    refused: list[Rejection] = []
    if not _stores_conclusions(progress):
        return stored, refused
    query = progress.evidence.query
    expires_at = now() + timedelta(seconds=query.ttl_seconds or settings.conclusion_ttl_seconds)
    if job.purpose == "verify":  # verifying must not keep a conclusion alive for ever
        ends = [each.derived.expires_at for each in store.conclusions.given_by(query)]
        expires_at = max(filter(None, ends), default=expires_at)
    for conclusion, old in keeping.with_earlier(store, inference.conclusions):
        derived = keeping.as_derived(store, conclusion, old, expires_at)
        if reason := barring.objection(store, derived):
            refused.append(Rejection(content=derived.content, rule="write_back", reason=reason))
            continue
        new = StoredConclusion(
            derived=derived,
            origin="question",
            user_id=store.user_id,
            basis=conclusion.basis,
            query=query,
            reasoner=inference.reasoner,
            revision=progress.revision,
        )
        keeping.keep(store, change, new, old, micros_from_now(settings.verify_after_seconds))
        stored.append(derived)
    return stored, refused


def _retire_earlier(
    progress: Progress,
    inference: Inference,
    stored: list[DerivedMemory],
    store: Store,
    change: Change,
    turn: int,
) -> bool:
    """Retract what this question gave before and no longer does. True if any was active."""
    given = {derived.id for derived in stored}
    outdated = [
        old
        for old in store.conclusions.given_by(progress.evidence.query)
        if old.id not in given and old.derived.status in ("active", "stale")
        if old.revision <= progress.revision  # a job that saw less does not overrule it
        # A stand-in's silence says nothing against the model's conclusion.
        if inference.fallback_reason is None or old.reasoner == inference.reasoner
    ]
    for old in outdated:
        keeping.retire(store, change, turn, old, "retracted", keeping.outdated(old))
    return any(old.derived.status == "active" for old in outdated)


def _trace(
    job: JobRecord,
    progress: Progress,
    inference: Inference,
    stored: list[DerivedMemory],
    refused: list[Rejection],
    step: StageTrace,
) -> ReasoningTrace:
    return ReasoningTrace(
        query=progress.evidence.query,
        status=inference.status,
        final_answer=inference.answer,
        answer_entities=inference.answer_entities,
        source_ids=inference.source_ids,
        figures=[row for each in progress.evidence.statements for row in each.rows],
        closest=[] if inference.status == "answered" else closest(progress.evidence),
        contested=inference.contested,
        basis=inference.basis,
        derived_memories=stored,
        evidence=progress.evidence.hits,
        rejections=[*inference.rejections, *refused],
        steps=[*progress.steps, step],
        cached=progress.reused_rates is not None,
        reasoner=inference.reasoner,
        fallback_reason=inference.fallback_reason,
        token_usage=inference.token_usage,
        execution_time_ms=(micros_from_now() - job.submitted) / 1000,
    )


def _until(progress: Progress, store: Store) -> int | None:
    """When the answer could change through the passing of time alone."""
    return min(filter(None, (_window_moves(progress, store), store.work.next_due())), default=None)


def _window_moves(progress: Progress, store: Store) -> int | None:
    query = progress.evidence.query
    constraints = query.constraints
    if constraints.as_of is not None:
        return None
    if constraints.time_range_days is None:  # "yesterday" is another day tomorrow
        moves = find_periods(query.goal, now()) != find_periods(query.goal, now() + timedelta(400))
        return micros_from_now(WINDOW_SECONDS) if moves else None
    window = round(constraints.time_range_days * 86_400 * 1_000_000)
    memories = store.memories.as_stored(progress.cites()).values()
    ends = [to_micros(memory.time) + window for memory in memories]
    return min([micros_from_now(WINDOW_SECONDS), *ends])


def _count(store: Store, change: Change, job: JobRecord, trace: ReasoningTrace) -> None:
    metrics = store.metrics
    metrics.count(change, "done_jobs", job.purpose)
    if job.purpose == "ask":
        metrics.count(change, "answers", "reused" if trace.cached else "inferred")
    metrics.count(change, "tokens", "input", trace.token_usage.input_tokens)
    metrics.count(change, "tokens", "output", trace.token_usage.output_tokens)
    for step in trace.steps:
        metrics.count(change, "stage_runs", step.stage)
        metrics.count(change, "stage_microseconds", step.stage, round(step.time_ms * 1000))
    for rejection in trace.rejections:
        metrics.count(change, "rejections", rejection.rule)
