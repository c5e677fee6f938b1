"""Go's imports, and the files that they mean."""

from functools import cached_property

from tree_sitter import Node

from ratchet_repo.paths import folder_of, joined
from ratchet_repo.syntax.base.imports import Import, Imports, Written
from ratchet_repo.syntax.base.trees import field_of
from ratchet_repo.syntax.go.packaging import go_module


class GoImports(Imports):
    """An import is a module's name, and then a folder within it."""

    name_folders = True
    line_form = 'import "{}"'

    @staticmethod
    def written_in(node: Node) -> Written:
        if node.type == "import_spec":
            yield field_of(node, "path")[1:-1], ()

    def named_packages(self) -> dict[str, str]:
        folders = map(folder_of, self.files.by_name.get("go.mod", ()))
        return {go_module(self.snapshot, folder): folder for folder in folders}

    def targets(self, path: str, imported: Import) -> list[str]:
        module = imported.module
        for name, folder in self._modules:
            if f"{module}/".startswith(f"{name}/"):
                files = self.files.by_folder.get(joined(folder, module[len(name) + 1 :]), [])
                return [f for f in files if f.endswith(".go") and not f.endswith("_test.go")]
        return []

    @cached_property
    def _modules(self) -> list[tuple[str, str]]:
        """A nested one before its parent. Ours win over another language's namesakes."""
        return sorted({**self.packages(), **self.named_packages()}.items(), reverse=True)
