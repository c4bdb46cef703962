"""From text and tree files to a fairseq data directory with graphs."""
