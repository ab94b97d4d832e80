"""A chatbot on the public SDK whose retriever ranks the right passage last: `allowance_bot.py TOP_K`.

It answers each question once, and prints the trace ids.
"""

import sys

import groundwatch

KINDS = ["travel", "meal", "phone", "book", "gym", "housing", "parking", "language", "childcare", "clothing"]
STAFF = ["engineers", "managers", "interns", "drivers"]
OTHER_PASSAGES = [
    "The office opens at nine.",
    "Visitors sign in at reception.",
    "Laptops are replaced every three years.",
]


def answer(question, candidates, fact, guess, top_k):
    with groundwatch.trace(question) as trace:
        passages = (OTHER_PASSAGES + candidates)[:top_k]
        trace.context(passages)
        trace.answer(f"{fact[:-1]} [{passages.index(fact) + 1}]." if fact in passages else guess)
    print(trace.id)


def main(top_k):
    groundwatch.init(service="allowance-bot", config={"model": "scripted", "top_k": top_k})
    for number, (kind, staff) in enumerate((kind, staff) for kind in KINDS for staff in STAFF):
        fact, other = (f"The {kind} allowance for {staff} is {dollars} dollars." for dollars in (100 + number, 900))
        answer(f"How much is the {kind} allowance for {staff}?", [fact], fact, other[:-1] + " [1].", top_k)

    # In either config: a question that the context can't answer, one that it does, a conflict and a missing context.
    answer("What is the pension rate?", [], None, "The documents don't say.", top_k)
    answer("When does the office open?", [], OTHER_PASSAGES[0], None, top_k)
    with groundwatch.trace("How many days of annual leave do I get?") as trace:
        trace.context([{"text": f"Annual leave is {days} days.", "updated_at": f"20{days}-01-01"} for days in (20, 25)])
        trace.answer("Annual leave is 25 days [2].")
    print(trace.id)
    with groundwatch.trace("Who is my manager?") as trace:
        trace.answer("Your manager is listed in the directory.")
    print(trace.id)
    assert groundwatch.flush(120)


if __name__ == "__main__":
    main(int(sys.argv[1]))
