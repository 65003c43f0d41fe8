"""`--ray [ADDRESS]`: an option with an optional value, which Typer cannot declare."""

import re
from itertools import pairwise
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

_ADDRESS = re.compile(r"auto|local|\w+://.+|[\w.\[\]:-]+:\d+")

RayAddress = Annotated[
    str | None,
    typer.Option(metavar="[ADDRESS]", help="Run on Ray: locally, or on the cluster at auto or HOST:PORT."),
]


def insert_default_ray_address(arguments: list[str]) -> list[str]:
    """Replaces a `--ray` that no address follows with `--ray=local`."""
    pairs = pairwise([*arguments, ""])
    return [
        "--ray=local" if argument == "--ray" and not _ADDRESS.fullmatch(following) else argument
        for argument, following in pairs
    ]


class OptionalRayAddressCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        return super().parse_args(ctx, insert_default_ray_address(args))
