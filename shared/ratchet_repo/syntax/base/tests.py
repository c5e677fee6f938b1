"""Where a language's tests lie, and how they are named."""

from collections.abc import Sequence

from ratchet_repo.syntax.base.outline import Unit


class Tests:
    """How one language's tests are told from its other code, and from each other."""

    modules: tuple[str, ...] = ()  # Globs for the names of files with tests, in lower case.
    module_paths = ""  # A pattern for those that are known by their folder.
    support: tuple[str, ...] = ()  # The names of files that exist only for tests.
    acts_unasked = ""  # A pattern for the statements there that bear on tests which never ask.
    id_pattern = ""  # How a person names a test in a sentence.
    are_inline = False  # They may share a file with the code that they test.

    def is_test(self, unit: Unit, in_module: bool) -> bool:
        """`in_module` says whether its file is named as one with tests."""
        return unit.is_test

    def function_named(self, functions: Sequence[Unit], names: Sequence[str]) -> Unit | None:
        """`names` are the parts of a test's id after its file."""
        named = [unit for unit in functions if unit.is_test and unit.names[0] in names]
        named.sort(key=lambda unit: not ".".join(names).endswith(unit.qualified))
        return named[0] if named else None

    def makes_a_test_file(self, test: str) -> bool:
        """Whether a result with this id shows that its file is collected for its own sake."""
        return False

    def without_case(self, test: str) -> str:
        """The id that the cases of a parametrised test have in common."""
        return test

    def statements(self, text: str) -> list[tuple[str, str]] | None:
        """A test file's statements, each after the name that it binds.

        None where two versions are compared by their lines. Raises SyntaxError or ValueError.
        """
        return None

    def examples(self, text: str) -> list[str] | None:
        """The lines of its documentation that run as tests. None where they are doctests."""
        return None
