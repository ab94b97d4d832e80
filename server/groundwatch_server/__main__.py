"""The `groundwatch` command. It is installed with the SDK alone too, so it checks for the rest."""

import sys
from importlib.util import find_spec


def main() -> None:
    if not all(map(find_spec, ("typer", "pydantic_settings", "onnxruntime", "grafanalib"))):
        sys.exit('groundwatch: only the SDK is installed. In the project\'s folder, run: pip install ".[server]"')
    from groundwatch_server.cli import app
    from groundwatch_server.errors import Unavailable, UserError

    try:
        app(prog_name="groundwatch")
    except Exception as error:
        from groundwatch_scorers import ModelUnavailable  # brings pydantic, which `--help` doesn't need

        if not isinstance(error, UserError | Unavailable | ModelUnavailable):
            raise
        print(f"groundwatch: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
