"""What `view` draws: trees, attention and multitrees, as SVG or a page."""
