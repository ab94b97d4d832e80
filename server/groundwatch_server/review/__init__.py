"""People's verdicts, and what follows from them: agreement, corrected rates and calibrated thresholds."""
