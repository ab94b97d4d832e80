from enum import StrEnum


class Role(StrEnum):
    COLLECTOR = "collector"
    ASSEMBLER = "assembler"
    SCORER = "scorer"
    MONITOR = "monitor"
