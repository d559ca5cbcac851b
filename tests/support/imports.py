"""Reads the source's imports from its syntax, wherever in a file they stand."""

import ast
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

PACKAGES = ("gen", "isa", "kernels", "templates")


class Import(NamedTuple):
    """One file's import of another. Paths start at the root."""

    importer: Path
    imported: Path


class Source:
    """The syntax of each file of the package, and what its imports lead to."""

    def __init__(self, root):
        paths = [path for name in PACKAGES for path in (root / name).rglob("*.py")]
        self.trees = {
            path.relative_to(root): ast.parse(path.read_bytes())
            for path in sorted([*root.glob("*.py"), *paths])
        }
        self.imports, self.unresolved = [], []
        for path, node in self.nodes(ast.Import, ast.ImportFrom):
            for alias in node.names:
                if not self._follow(path, node, alias.name):
                    self.unresolved.append(f"{path.as_posix()}: {ast.unparse(node)}")

    def nodes(self, *kinds):
        for path, tree in self.trees.items():
            yield from ((path, node) for node in ast.walk(tree) if isinstance(node, kinds))

    def _follow(self, path, node, name):
        """Record an import of the package's own, and say whether the import leads to a file."""
        if isinstance(node, ast.Import) or not node.level:
            top = getattr(node, "module", name).partition(".")[0]
            # The package's own names resolve only in some checkouts, by some tools.
            return top not in ("roundsmith", *PACKAGES) and find_spec(top) is not None
        if node.level > len(path.parents):
            return False
        module = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
        imported = self._file(module / name) or self._file(module)
        if imported:
            self.imports.append(Import(path, imported))
        return imported is not None

    def _file(self, module):
        files = (module / "__init__.py", Path(f"{module}.py"))
        return next((file for file in files if file in self.trees), None)
