"""`syntax-nmt serve`: LibreTranslate's API and a page, over exported models."""
