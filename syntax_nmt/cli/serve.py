"""`syntax-nmt serve`: LibreTranslate's API and a page."""

import argparse
import logging
import os
from typing import Any

from syntax_nmt.cli.options import add_translating, translating_options
from syntax_nmt.cli.starting import loading_models

logger = logging.getLogger(__name__)


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError("expected a number up to 65535")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", nargs="+", action="extend", required=True, help="a folder for each direction")
    add("--host", default="127.0.0.1", help="any but loopback needs a key (default: %(default)s)")
    add("--port", type=_port, default=5000, help="0 takes a free one (default: %(default)s)")
    add("--api-key", metavar="KEY", help="default: $SYNTAX_NMT_API_KEY, which `ps` does not show")
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    add(
        "--allow-host",
        metavar="NAME",
        help="other names by which clients call this machine",
        **many,
    )
    add("--allow-origin", metavar="URL", help="sites whose scripts may call the API (CORS)", **many)
    add("--glossary", metavar="FILE", help="terms for the first model's direction and its opposite")
    add_translating(parser)


def run(args: argparse.Namespace) -> None:
    from syntax_nmt.server.access import Access

    access = Access(
        args.api_key or os.environ.get("SYNTAX_NMT_API_KEY"),
        (args.host, *args.allow_host),
        tuple(origin.rstrip("/") for origin in args.allow_origin),
    )
    with access.listen(args.host, args.port) as listener:
        with loading_models():
            from syntax_nmt.server.app import build_app, build_server, url
            from syntax_nmt.server.models import load_models

            models = load_models(args.model, args.glossary, **translating_options(args))
            server = build_server(build_app(models, access))
        directions = ", ".join(f"{source} to {target}" for source, target in models.translators)
        logger.info("Serving %s at %s", directions, url(listener))
        server.run([listener])
