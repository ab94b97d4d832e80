"""Golden sets: reading them, running them against a chatbot, comparing two runs, and the gates and reports."""
