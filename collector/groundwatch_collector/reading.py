"""The questions in one OpenTelemetry trace's spans, and whether more spans could still change them."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

from groundwatch import Message, Passage, Trace
from groundwatch_collector import answers
from groundwatch_collector.passages import context_of
from groundwatch_collector.questions import Origin, Question, Source, common_fields
from groundwatch_collector.reasons import Reason, Unscorable
from groundwatch_collector.spans import Span
from groundwatch_collector.steps import CUT, Kind, Step
from groundwatch_collector.tree import Tree, ancestors
from groundwatch_collector.turns import Call, Outline, Turn, turns_of

_STOPPED_EARLY = ("length", "max_tokens", "max_output_tokens")
_MAX_TOKENS = 2**31 - 1


class Progress(IntEnum):
    COMPLETE = 0
    PLAUSIBLE = 1
    """It stands as it is, but the root or the retriever's span is missing, and may be in the sender's next batch."""
    UNFINISHED = 2


@dataclass(frozen=True)
class Reading:
    questions: list[Question]
    progress: Progress
    longest_call_seconds: float = 0


def read(trace_id: str, spans: list[Span]) -> Reading:
    """Takes the spans of other instrumentation, each once, in any order."""
    try:
        return _read(trace_id, spans)
    except Unscorable as problem:
        return unreadable(trace_id, spans, problem)


def unreadable(trace_id: str, spans: list[Span], problem: Unscorable) -> Reading:
    first = min(spans, key=lambda span: (span.start, span.id))
    origin = Origin(Source.FRAMEWORK, first.id, first.start / 1e9, max(span.end for span in spans) / 1e9)
    trace = Trace(answer="", **common_fields(trace_id, [first], origin))
    return Reading([Question(trace, origin, problem.reason, str(problem))], Progress.PLAUSIBLE)


def _read(trace_id: str, spans: list[Span]) -> Reading:
    tree, outline = Tree(spans), Outline()
    refused = next((span.refused for span in spans if span.refused), None)
    if refused and (tree.calls or tree.retrievals):
        raise Unscorable(Reason.TOO_LARGE, refused)
    turns = turns_of(tree, outline)
    if tree.retrievals and not any(turn.grounded for turn in turns):
        turns = [_unanswered(tree, outline, turns)] if _expects_answer(tree) else []
    if not turns:
        return Reading([], _progress_without_question(tree, outline))
    results = [_question(trace_id, tree, outline, turn, alone=len(turns) == 1) for turn in turns]
    progress = max(progress for _, progress in results)
    last_call = max(call.step.span.start for turn in turns for call in turn.calls)
    if not tree.whole and tree.retrievals and tree.retrievals[-1].span.start > last_call:
        progress = Progress.UNFINISHED  # The chatbot is searching again, so this wasn't its last word.
    longest = max((call.span.end - call.span.start for call in tree.calls), default=0) / 1e9
    return Reading([question for question, _ in results], progress, longest)


def _expects_answer(tree: Tree) -> bool:
    """A search that is the whole of its trace was only a search."""
    return not (tree.whole and all(top.kind is Kind.RETRIEVAL for top in tree.tops))


def _progress_without_question(tree: Tree, outline: Outline) -> Progress:
    chains = [step for step in tree.steps if step.kind is Kind.CHAIN]
    if not tree.whole:
        return Progress.UNFINISHED if chains else Progress.PLAUSIBLE
    # The spans beneath a chain that took a question and gave an answer may simply be late.
    late = any(outline.answer(chain) and outline.questions(chain) for chain in chains[:1])
    return Progress.UNFINISHED if late and not tree.retrievals else Progress.COMPLETE


def _unanswered(tree: Tree, outline: Outline, earlier: list[Turn]) -> Turn:
    """A search with no model call after it. The chain around it stands in for the call, and may have the answer."""
    search = tree.retrievals[-1]
    chains = [step for step in reversed(ancestors(search)) if step.kind is Kind.CHAIN]
    top = next((chain for chain in chains if outline.questions(chain)), None)
    span = replace(search.span, start=search.span.end + 1, end=search.span.end + 1, dropped=0)
    span.failed = any(step.span.failed for step in (search, *ancestors(search)))
    stand_in = Step(span, Kind.OTHER, parent=search.parent, answer=outline.answer(top) if top else None)
    stand_in.hidden = search.hidden
    call = Call(stand_in, tree, outline)
    query, scope = (earlier[-1].query, earlier[-1].scope) if earlier else call.question()
    return Turn(query, scope, [call])


def _question(trace_id: str, tree: Tree, outline: Outline, turn: Turn, *, alone: bool) -> tuple[Question, Progress]:
    call = turn.answering_call(outline)
    steps = [call.step, *reversed(call.retrievals), *ancestors(call.step)]
    origin = _origin(tree, turn, call, alone)
    fields = common_fields(trace_id, [step.span for step in steps], origin)
    observed = {key: value for step in reversed(steps) for key, value in step.config.items() if value is not None}
    hidden = call.step.hidden
    answer = turn.joined_answer(outline) or call.step.answer or ""
    fields |= {
        "query": "" if hidden else (turn.query or "").removesuffix(CUT).strip(),
        "answer": "" if hidden else answer.removesuffix(CUT),
        "config": observed | fields["config"],
        "session_id": next((str(step.session_id) for step in steps if step.session_id), None),
        "user_id": next((str(step.user_id) for step in steps if step.user_id), None),
        "input_tokens": _total([item.step.input_tokens for item in turn.calls]),
        "output_tokens": _total([item.step.output_tokens for item in turn.calls]),
    }
    problem = _problem_with(call)
    if not hidden:
        try:
            fields["context"] = context_of(turn, call, answer)
            fields["history"] = _history(call, fields["context"])
        except Unscorable as no_context:
            problem = problem or no_context
    trace = answers.unwrap(Trace(**fields))
    question = Question(trace, origin, problem.reason, str(problem)) if problem else Question(trace, origin)
    return question, _progress(tree, outline, turn, call, question)


def _problem_with(call: Call) -> Unscorable | None:
    step = call.step
    answer = (step.answer or "").strip()
    if step.span.failed and (step.kind is Kind.CALL or not answer):
        return Unscorable(Reason.REQUEST_FAILED, "the request ended in an error")
    if step.hidden:
        return Unscorable(Reason.CONTENT_HIDDEN, "the model call's text is __REDACTED__")
    if answer.endswith(CUT) or (not answer and step.span.dropped):
        return Unscorable(Reason.TRUNCATED, "the answer was lost to an attribute limit")
    if step.kind is not Kind.CALL and not answer:
        return Unscorable(Reason.INCOMPLETE, "there is a search, but no model call after it")
    if step.answer is None and not (step.prompt or not step.prompt_whole):
        return Unscorable(Reason.CONTENT_NOT_CAPTURED, "the model call has no prompt and no answer")
    if str(step.finish_reason).lower() in _STOPPED_EARLY:
        return Unscorable(Reason.ANSWER_CUT_OFF, "the answer reached the model's token limit")
    if not answer or step.tool_arguments:
        return Unscorable(Reason.INCOMPLETE, "the last model call gave no answer")
    return None


def _progress(tree: Tree, outline: Outline, turn: Turn, call: Call, question: Question) -> Progress:
    if question.reason is Reason.REQUEST_FAILED:
        # The chatbot may try again, or the second try may be late.
        gave_up = not call.chains or call.chains[0].span.failed
        return (
            Progress.COMPLETE if tree.whole and gave_up else Progress.PLAUSIBLE if tree.whole else Progress.UNFINISHED
        )
    if question.reason is Reason.INCOMPLETE or call.step.kind is not Kind.CALL:
        return Progress.UNFINISHED
    final = turn.scope and outline.answer(turn.scope)
    is_final = not final or not call.step.answer or call.step.answer.strip()[:40] in final
    if question.reason is Reason.CONTEXT_NOT_CAPTURED and not call.retrievals:
        # It may be the rewrite that comes before the search.
        return Progress.PLAUSIBLE if tree.whole and is_final else Progress.UNFINISHED
    if not tree.whole:
        return Progress.PLAUSIBLE if call.speaks or question.reason else Progress.UNFINISHED
    return Progress.COMPLETE if call.retrievals and is_final else Progress.PLAUSIBLE


def _origin(tree: Tree, turn: Turn, call: Call, alone: bool) -> Origin:
    steps = [item.step for item in turn.calls] + call.retrievals[-1:] + ([turn.scope] if turn.scope else [])
    if alone:
        steps += [step for step in (*ancestors(call.step), *call.retrievals) if step.kind is not Kind.OTHER]
    lone = tree.whole and all(step.kind is Kind.CALL for step in tree.steps)
    return Origin(
        Source.LONE_CALL if lone else Source.FRAMEWORK,
        call.step.span.id,
        start=min(step.span.start for step in steps) / 1e9,
        end=max(step.span.end for step in steps) / 1e9,
    )


def _history(call: Call, context: tuple[Passage, ...]) -> tuple[Message, ...]:
    """The prompt without the passages and the question."""
    rest = call.recovered.rest
    asked = max((n for n, message in enumerate(rest) if message.role == "user"), default=-1)
    passages = {passage.text for passage in context}
    return tuple(
        Message(message.role, message.content.removesuffix(CUT))
        for position, message in enumerate(rest)
        if message.content and message.content not in passages and (position != asked or not call.step.prompt_ends)
    )


def _total(counts: list[Any]) -> int | None:
    known = [int(count) for count in counts if isinstance(count, int | float) and 0 <= count <= _MAX_TOKENS]
    return min(sum(known), _MAX_TOKENS) if known else None
