"""Which model calls belong to which question, what the user asked, and which call answered."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from groundwatch_collector import _shapes, answers, context, prompts
from groundwatch_collector._json import dump, parse
from groundwatch_collector.context import Recovered
from groundwatch_collector.redaction import unescape
from groundwatch_collector.steps import CUT, Document, Kind, Step
from groundwatch_collector.tree import Tree, ancestors

SHORTEST_DRAFT_CHARS = 9
"""A shorter reply, such as "relevant", turns up in later prompts by chance."""

# How far back to look for the call that rewrote a question.
_RECENT_CALLS = 8
_MAX_CHAINS_SEARCHED = 12


class Call:
    def __init__(self, step: Step, tree: Tree, outline: "Outline") -> None:
        self.step = step
        self.chains = [ancestor for ancestor in reversed(ancestors(step)) if ancestor.kind is Kind.CHAIN]
        """Outermost first."""
        self.retrievals = tree.retrievals_before(step)
        self._tree = tree
        self._outline = outline
        if step.kind is Kind.CALL and not (step.prompt and step.prompt_whole):
            self._repair_prompt()
        if step.answer is None and step.span.dropped:
            step.answer = next(filter(None, map(outline.answer, reversed(self.chains))), None)
        users = (message.content for message in reversed(step.prompt) if message.role == "user")
        self.said = next(users, None) if step.prompt_ends else None
        """The last user message, which may be a whole filled template."""

    @cached_property
    def recovered(self) -> Recovered:
        if not self.step.prompt:
            return Recovered()
        listed = [document for step in self.retrievals for document in step.documents or ()]
        complete = bool(listed) and not any(step.span.dropped for step in self.retrievals)
        if not (complete and all(document.id and document.text for document in listed)):
            listed = self._passed_along() + listed
        return context.recover(self.step, listed, complete=complete)

    @property
    def shown_passages(self) -> bool:
        return bool(self.recovered.passages or any(context.tool_results(self.step)))

    @property
    def speaks(self) -> bool:
        """Whether its reply could be meant for the user, unlike a tool call or a grader's verdict."""
        answer = self.step.answer or ""
        data = answers.structured(answer)
        if data or self.step.tool_arguments:
            return "answer" in data
        return len(answer.split(maxsplit=2)) > 2 or answer.rstrip().endswith(("다.", "요.", CUT))

    def question(self) -> tuple[str | None, Step | None]:
        """What it was asked, and the outermost chain that was asked the same."""
        offered = [
            (text, chain, named)
            for chain in self.chains
            for text, named in self._outline.questions(chain)
            if not text.endswith(CUT) and (text.strip() in self.said if self.said else named)
        ]
        for text, chain, named in offered:
            if named or text.strip() == (self.said or "").strip():
                return text, chain
        variable = _shapes.first(self.step.variables, *_shapes.QUESTION_KEYS)
        if isinstance(variable, str) and variable.strip():
            return variable, None
        searched = [text for step in self.retrievals for text, _ in self._outline.questions(step)[:1]]
        if self.said is None:
            return next(iter(searched), None), None
        if asked := prompts.question(self.said):
            return asked, None
        bare = next(message.content for message in reversed(self.recovered.rest) if message.role == "user")
        if bare == self.said:
            return bare, None
        # An argument with an unknown name may be a language code, or the passages themselves.
        likely = [*reversed(searched), *(text for text, _, _ in offered if " " in text.strip())]
        return next((text for text in likely if text in bare), bare.rpartition("\n")[2]), None

    def _repair_prompt(self) -> None:
        """A prompt that lost attributes is often whole in the call's input, or in the template that made it."""
        step = self.step
        siblings = list(self._tree.siblings_before(step))
        for copy in (step.input, *(sibling.output for sibling in siblings if sibling.kind is Kind.CHAIN)):
            found = _shapes.messages(copy)
            kept = {message.content for message in step.prompt if message.content and CUT not in message.content}
            if found and step.span.dropped and kept <= {message.content for message in found}:
                step.prompt, step.prompt_whole, step.prompt_ends = found, True, True
                return
        step.variables = step.variables or next((sibling.variables for sibling in siblings if sibling.variables), {})

    def _passed_along(self) -> list[Document]:
        """Where the retriever's span lacks ids, loses documents or is missing, a chain's values may have them."""
        chains = (step for step in (*self._tree.siblings_before(self.step), *self.chains) if step.kind is Kind.CHAIN)
        for chain in islice(chains, _MAX_CHAINS_SEARCHED):
            for value in (chain.input, chain.output):
                worth_parsing = not isinstance(value, str) or "page_content" in value
                if worth_parsing and (found := list(_shapes.documents_within(parse(value)))):
                    return found
        return []


class Outline:
    """What each step was asked and what it answered, parsed once."""

    def __init__(self) -> None:
        self._questions: dict[Step, list[tuple[str, bool]]] = {}
        self._answers: dict[Step, str | None] = {}

    def questions(self, step: Step) -> list[tuple[str, bool]]:
        if step not in self._questions:
            self._questions[step] = list(islice(_shapes.questions_in(step.input), 8))
        return self._questions[step]

    def answer(self, step: Step) -> str | None:
        if step not in self._answers:
            self._answers[step] = _shapes.answer_in(step.output)
        return self._answers[step]


@dataclass(eq=False)
class Turn:
    query: str | None
    scope: Step | None
    """The outermost chain that was asked this question."""
    calls: list[Call] = field(default_factory=list)
    grounded: bool = False
    """Whether a search was made for it, or one of its calls was shown passages."""

    def answering_call(self, outline: Outline) -> Call:
        """The one whose words the chatbot gave back, or else the last that spoke with passages before it."""
        calls = [call for call in self.calls if call.retrievals or call.shown_passages] or self.calls
        if len(calls) > 1 and not calls[-1].step.span.failed:
            final = self.scope and outline.answer(self.scope)
            for chosen in (
                [call for call in calls if final and (call.step.answer or "").strip() == final.strip()],
                [call for call in calls if call.speaks and call.recovered.passages],
                [call for call in calls if call.speaks],
            ):
                if chosen:
                    return chosen[-1]
        return calls[-1]

    def joined_answer(self, outline: Outline) -> str | None:
        """What the chatbot gave back, if it put that together from the replies of several calls."""
        final = outline.answer(self.scope) if self.scope and len(self.calls) > 1 else None
        replies = [call.step.answer or "" for call in self.calls if call.speaks and call.recovered.passages]
        parts = [reply for reply in replies if final and reply in final]
        return final if final and len(parts) > 1 and all(reply.strip() != final.strip() for reply in replies) else None


def turns_of(tree: Tree, outline: Outline) -> list[Turn]:
    turns: list[Turn] = []
    by_query: dict[str | None, Turn] = {}
    searched_for: dict[Step, Turn] = {}
    recent: list[tuple[Call, Turn]] = []
    for step in tree.calls:
        call = Call(step, tree, outline)
        if not step.answer:  # A structured answer may come as the arguments of a tool call.
            step.answer = next(
                (dump(d) for d in map(answers.structured, step.tool_arguments) if "answer" in d), step.answer
            )
            step.tool_arguments = [] if step.answer else step.tool_arguments
        query, scope = call.question()
        turn = _continued(call, query, recent[-_RECENT_CALLS:]) or by_query.get(query)
        if turn is None or _asked_again(turn, call, scope):
            turn = by_query[query] = Turn(query, scope)
            turns.append(turn)
        turn.calls.append(call)
        searched = {searched_for.setdefault(retrieval, turn) for retrieval in call.retrievals}
        turn.grounded |= turn in searched or call.shown_passages
        recent.append((call, turn))
    # Calls with no passages beside real questions write titles, summaries and the like.
    return [turn for turn in turns if turn.grounded] or turns[-1:]


def _continued(call: Call, query: str | None, recent: list[tuple[Call, Turn]]) -> Turn | None:
    """The turn of an earlier call that wrote this one's question, or whose reply this one refines or reviews."""
    tools = [step for step in ancestors(call.step) if step.kind is Kind.TOOL] if recent else []
    for earlier, turn in reversed(recent):
        if earlier.step.span.end > call.step.span.start and earlier.step.span.start != call.step.span.start:
            continue
        reply = (earlier.step.answer or "").strip()
        if tools and earlier.step.tool_arguments:
            return turn
        if query and not earlier.recovered.passages and query.strip() in unescape(reply):
            return turn
        searched_since = any(step.span.start >= earlier.step.span.end for step in call.retrievals)
        if not searched_since and len(reply) >= SHORTEST_DRAFT_CHARS and reply in (call.said or ""):
            return turn
    return None


def _asked_again(turn: Turn, call: Call, scope: Step | None) -> bool:
    """The same words put to a second run of the chain, rather than to another part of the first."""
    if not (turn.grounded and scope and turn.scope and scope is not turn.scope):
        return False
    return turn.scope not in call.chains and any(scope in ancestors(step) for step in call.retrievals)
