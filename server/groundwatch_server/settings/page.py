"""Prints docs/settings.md, so that each setting is described once."""

from pydantic.fields import FieldInfo

from groundwatch_server.settings import GROUPS

_INTRODUCTION = """\
# Settings

A flag beats a variable, which beats the TOML file named by `--config` or `GROUNDWATCH_CONFIG`. A setting's variable is
its name in capitals after `GROUNDWATCH_`. There, a list is separated by commas and a table is JSON. Settings are
checked once, at start; an unknown key in the file is an error.

```toml
retention_days = 7  # or GROUNDWATCH_RETENTION_DAYS=7
notify = ["https://hooks.example.com/on-call"]
```

`make generated` writes this page from the code.
"""


def settings_page() -> str:
    sections = [_INTRODUCTION]
    for group in GROUPS:
        rows = "".join(
            f"| `{name}` | {_default(field)} | {_meaning(field)} |\n" for name, field in group.model_fields.items()
        )
        sections.append(f"## {group.__doc__}\n\n| Setting | Default | Meaning |\n|---|---|---|\n{rows}")
    return "\n".join(sections)


def _default(field: FieldInfo) -> str:
    value = field.get_default(call_default_factory=True)
    if value in (None, (), {}, ""):
        return ""
    return f"`{str(value).lower() if isinstance(value, bool) else value}`"


def _meaning(field: FieldInfo) -> str:
    return (field.description or "").replace("|", r"\|")


if __name__ == "__main__":
    print(settings_page(), end="")
