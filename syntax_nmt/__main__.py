"""`python -m syntax_nmt` is `syntax-nmt`, for a checkout that is not installed."""

from syntax_nmt.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
