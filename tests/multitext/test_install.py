import ast
import os
import shutil
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import syntax_nmt

PACKAGE = Path(syntax_nmt.__file__).parent


def test_the_parts_of_multitext_import_each_other_one_way():
    root, needs = PACKAGE / "multitext", {}
    for path in root.rglob("*.py"):
        part = path.relative_to(root).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("syntax_nmt.multitext"):
                names = node.module.split(".")[2:3] or [alias.name for alias in node.names]
                needs.setdefault(part, set()).update({*names} - {part})
    order = list(TopologicalSorter(needs).static_order())
    assert order.index("grammars") < order.index("chart") < order.index("trainer")


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    """Files stand where the cache folders would go, since permissions do not bind root."""
    copy = tmp_path / "syntax_nmt"
    shutil.copytree(PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__"))
    for module in copy.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    code = (
        "import numpy as np, syntax_nmt.multitext.trainer, syntax_nmt.multitext.chart.hashing as h;"
        "print(h.pair_table(np.ones(1), np.ones(1), 7)['value'].max())"
    )
    environment = {"PATH": os.environ["PATH"], "HOME": str(copy / "__pycache__")}
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.stdout == "7\n" and done.stderr.count("NUMBA_CACHE_DIR") == 1
