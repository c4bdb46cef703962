"""The task that `--task syntax_translation` names."""
