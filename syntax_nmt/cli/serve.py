"""`syntax-nmt serve`: LibreTranslate's API and a page."""

import argparse
import gc
import logging
import os
from typing import Any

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
    add("--parser", metavar="NAME_OR_DIR", help="in place of the models' own")
    add("--glossary", metavar="FILE", help="terms for the first model's direction and its opposite")
    add("--beam", type=int, default=5, help="(default: %(default)s)")
    add("--lenpen", type=float, help="above 1 favours longer output (default: each model's)")
    add("--device", default="auto", help="auto, cpu or cuda")
    add("--precision", choices=["auto", "fp32", "bf16", "int8"], default="auto")


def run(args: argparse.Namespace) -> None:
    from syntax_nmt.server.access import Access

    access = Access(
        args.api_key or os.environ.get("SYNTAX_NMT_API_KEY"),
        (args.host, *args.allow_host),
        tuple(origin.rstrip("/") for origin in args.allow_origin),
    )
    with access.listen(args.host, args.port) as listener:
        from syntax_nmt.kernels.process import tune_process
        from syntax_nmt.server.app import build_app, build_server, url
        from syntax_nmt.server.models import load_models

        tune_process()
        models = load_models(
            args.model,
            args.glossary,
            parser=args.parser,
            beam=args.beam,
            length_penalty=args.lenpen,
            device=args.device,
            precision=args.precision,
        )
        server = build_server(build_app(models, access))
        gc.freeze()  # or each full collection would stall all requests to search the models
        directions = ", ".join(f"{source} to {target}" for source, target in models.translators)
        logger.info("Serving %s at %s", directions, url(listener))
        server.run([listener])
