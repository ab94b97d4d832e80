"""The graders that turn an answer's claims and verdicts into the six checks."""
