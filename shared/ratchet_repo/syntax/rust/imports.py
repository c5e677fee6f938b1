"""Rust's `use` and `mod`, and the files that they mean."""

import re

from tree_sitter import Node

from ratchet_repo.manifests import table
from ratchet_repo.paths import folder_of, folders_above, joined
from ratchet_repo.syntax.base.imports import Import, Imports, Written
from ratchet_repo.syntax.base.trees import ancestors, field_of


class RustImports(Imports):
    """A path starts at this module, its parent, its crate or another crate of the repository."""

    @staticmethod
    def written_in(node: Node) -> Written:
        if node.type == "mod_item" and not node.child_by_field_name("body"):
            yield f"self::{field_of(node, 'name')}", ()
        elif node.type == "use_declaration":
            is_inline = any(parent.type == "mod_item" for parent in ancestors(node))
            for used in _expanded(re.sub(r"\s+as\s+\w+|\s", "", field_of(node, "argument"))):
                yield re.sub(r"^super\b", "self", used) if is_inline else used, ()

    def named_packages(self) -> dict[str, str]:
        found = {}
        for path in self.files.by_name.get("Cargo.toml", ()):
            name = table(self.files.document(path), "package").get("name")
            found[str(name).replace("-", "_")] = folder_of(path)
        return found

    def targets(self, path: str, imported: Import) -> list[str]:
        parts = imported.module.split("::")
        own = re.sub(r"/?\b(mod|lib|main)\.rs$|\.rs$", "", path)
        crates = (f for f in folders_above(path) if self.snapshot.has(joined(f, "Cargo.toml")))
        crate = next(crates, "") if parts[0] == "crate" else self.packages().get(parts[0])
        starts = {"self": own, "super": folder_of(own)}
        start = starts.get(parts[0]) if crate is None else joined(crate, "src")
        for depth in range(len(parts), 0, -1) if start is not None else ():
            stem = joined(start or "", *parts[1:depth])
            names = (f"{stem}.rs", *(f"{stem}/{name}.rs" for name in ("mod", "lib", "main")))
            if file := next(filter(self.snapshot.has, names), None):
                return [file]
        return []


def _expanded(tree: str) -> list[str]:
    """`a::{b,c::{d}}` to `a::b` and `a::c::d`."""

    def spread(group: re.Match[str]) -> str:
        return ",".join(group[1] + item for item in group[2].split(",") if item)

    while (flatter := re.sub(r"([\w:]*)\{([^{}]*)\}", spread, tree)) != tree:
        tree = flatter
    return tree.split(",")
