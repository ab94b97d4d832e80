"""Does the context support this claim?"""

from groundwatch_scorers.support._context import Sentence
from groundwatch_scorers.support._judge import Reading, SupportJudge
from groundwatch_scorers.support._values import AnswerSupport, Claim, Verdict

__all__ = ["AnswerSupport", "Claim", "Reading", "Sentence", "SupportJudge", "Verdict"]
