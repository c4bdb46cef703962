"""What a translation must keep: items, glossary terms, case and layout."""
