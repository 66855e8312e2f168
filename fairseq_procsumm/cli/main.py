"""Entry point: parses the command line, and turns errors into one message and an exit code."""

import argparse
import logging
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from fairseq_procsumm.cli import compare, export, headline, prepare, score, summarize
from fairseq_procsumm.errors import InputError

BAD_INPUT, INTERRUPTED, BROKEN_PIPE = 2, 130, 141


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="procsumm", description="Procedure summaries and entity-guided headlines with fairseq."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for module in (summarize, headline, prepare, export, score, compare):
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    user_dir = commands.add_parser("user-dir", help="Print the folder for fairseq's --user-dir.")
    user_dir.set_defaults(run=lambda _: print(Path(__file__).resolve().parents[1]))
    return parser


def run_command(name: str, run: Callable[[], object]) -> int:
    logging.basicConfig(format=f"{name}: warning: %(message)s", level=logging.WARNING)
    try:
        run()
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # for the flush at exit
        return BROKEN_PIPE
    except (InputError, OSError) as error:
        print(f"{name}: error: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    return run_command("procsumm", lambda: arguments.run(arguments))
