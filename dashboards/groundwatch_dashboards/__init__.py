"""Each metric declared once, and the boards and rules generated from that."""
