"""A small handbook chatbot, and the story in which Groundwatch catches it getting worse."""
