"""Each patcher, on the errors that the real tools give."""

import pytest

from ratchet_builder.repairs.repair import MOST_GATE_RUNS
from tests.support.repairs import repaired
from tests.support.repository import BUGGY, MYPY, PYTEST, RUFF, TESTS

pytestmark = pytest.mark.real(component="runs")
CART, PRICES, CHECKS = "shop/cart.py", "shop/prices.py", "tests/test_cart.py"
SHOP = {
    "shop/__init__.py": "from .cart import Cart\nfrom .prices import rounded\n\n__all__ = ['Cart']\n",
    CART: """import json
from collections import OrderedDict
from datetime import date

from .prices import rounded


class Cart(OrderedDict):
    def __init__(self):
        super().__init__()
        self.__rate = 2

    def total(self):
        amount = sum(sorted(self.values(), reverse=True)) * self.__rate
        return rounded(amount, places=1)

    def receipt(self):
        return json.dumps([date.min.year, self.total()])
""",
    PRICES: '''"""Prices."""


def rounded(value, places=0):
    return round(value, places)


def is_free(cart):
    """Of charge."""
    return not cart.total()
''',
    CHECKS: """from shop import Cart, prices


def test_receipt():
    cart = Cart()
    assert prices.is_free(cart)
    cart["tea"] = 1.26
    assert cart.receipt() == "[1, 2.5]"
""",
}
DOC = '"""Prices."""\n'


def shop(repo, edits, more=None):
    return repo.write(SHOP | (more or {})).edit(edits).commit().environment(*PYTEST)


@pytest.mark.parametrize(
    "fault",
    [
        (CART, "import json\n", ""),
        (CART, "from datetime import date\n", ""),
        (CART, "\nfrom .prices import rounded\n", ""),
        ("shop/__init__.py", "from .cart import Cart\n", ""),
        (CART, "import json", "import jsno"),
        (CART, "import OrderedDict", "import OrderdDict"),
        (CART, "from .prices", "from .pricess"),
        (CART, "from .prices", "from ..prices"),
        (CART, "from .prices", "from .money"),
        (CART, "amount = ", "amuont = "),
        (CART, "self.values", "self.valeus"),
        (CART, "* self.__rate", "* self.__rtae"),
        (CART, "json.dumps", "json.dupms"),
        (CART, "def receipt", "def reciept"),
        (CART, "places=", "placse="),
        (CART, "reverse=", "revers="),
    ],
    ids=lambda fault: fault[2] or f"no {fault[1].strip()}",
)
def test_a_python_fault_on_the_base_is_undone(repo, fault):
    path, *edit = fault
    done = repaired(shop(repo, {path: tuple(edit)}), tests=CHECKS)
    assert (done.errors, done.gate_runs) == ([], 1)
    expected = SHOP[path].replace("amount", "amuont") if "amuont" in edit[1] else SHOP[path]
    assert done.text(path) == expected


@pytest.mark.parametrize(
    ("fault", "repair"),
    [
        (
            (DOC, f"{DOC}\nfrom .cart import Cart\n", "cart.total()", "Cart.total(cart)"),
            (
                "return not cart.total()",
                "from .cart import Cart\n\n    return not Cart.total(cart)",
            ),
        ),
        (
            (DOC, f"{DOC}\nfrom .cart import Cart\n", "(cart)", "(cart: Cart)"),
            (
                *(
                    DOC,
                    f"{DOC}\nfrom typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n    from .cart import Cart\n",
                ),
                *("(cart)", '(cart: "Cart")'),
            ),
        ),
    ],
    ids=["in a function", "in an annotation"],
)
def test_a_circular_import_is_put_off(repo, fault, repair):
    done = repaired(shop(repo, {PRICES: fault}), tests=CHECKS)
    repo.write(SHOP).edit({PRICES: repair})
    assert (done.errors, done.text(PRICES)) == ([], (repo.path / PRICES).read_text())


def test_an_import_through_the_packages_front_goes_straight_to_its_home(repo):
    done = repaired(shop(repo, {CART: ("from .prices", "from .")}), tests=CHECKS)
    assert (done.errors, done.text(CART)) == ([], SHOP[CART])


@pytest.mark.parametrize(
    ("edits", "card"),
    [
        ({CART: ("self.total()", "self.totals()")}, {"goals": "Add `totals` to the cart."}),
        ({CART: ("amount = ", "amount = mount = ", "(amount", "(mmount")}, {}),
        ({CHECKS: ("cart.receipt", "cart.receipts")}, {"allow_test_changes": "tests"}),
        ({CHECKS: ("import Cart, prices", "import Cart")}, {"allow_test_changes": "tests"}),
    ],
    ids=["asked for", "ambiguous", "a test's name", "a test's import"],
)
def test_what_is_not_evidently_a_slip_in_the_code_is_left_to_the_model(repo, edits, card):
    done = repaired(shop(repo, edits), tests=CHECKS, **card)
    assert (done.is_untouched, done.gate_runs) == (True, 0)


def test_a_card_that_reports_the_slip_does_not_protect_it(repo):
    repo = shop(repo, {CART: ("(amount", "(amont")})
    goal = "Receipts crash with NameError: name 'amont' is not defined"
    assert repaired(repo, tests=CHECKS, goals=goal).text(CART) == SHOP[CART]


def test_ruffs_and_mypys_findings_in_an_attempt_are_repaired_on_its_lines_only(repo):
    old = BUGGY + '\n\nOLD = f"old"\n'
    settings = '[tool.ruff.lint]\nselect = ["F"]\n[tool.mypy]\nfiles = ["calc.py"]\n'
    repo.commit({"calc.py": old, "tests/test_calc.py": TESTS, "pyproject.toml": settings})
    added = 'a + b\n\n\ndef shout(text: str) -> str:\n    return re.escape(text.uper()) + f"!"'
    done = repaired(repo.environment(*PYTEST, *RUFF, *MYPY), {"calc.py": ("a - b", added)})
    right = old.replace("a - b", added.replace("uper", "upper").replace('f"', '"'))
    assert (done.errors, done.text("calc.py")) == ([], f"import re\n\n\n{right}")


def own(calc, table, files=None):
    return calc.commit({".agent/config.toml": f"[patchers.mine]\n{table}\n", **(files or {})})


def test_a_users_codemod_is_set_off_by_its_error(calc):
    table = """when = "'plus'"\npattern = "plus($A, $B)"\nrewrite = "$A + $B" """
    done = repaired(own(calc, table), {"calc.py": ("a - b", "plus(a, b)")}, tests="tests")
    assert (done.errors, done.edits) == ([], ("calc.py: applied mine",))
    assert done.text("calc.py") == BUGGY.replace("a - b", "a + b")


def test_a_users_command_runs_in_the_sandbox_and_may_make_source_files(calc, tmp_path):
    script = f'echo "SIGN = 1" > signs.py; echo "# seen" >> "$1"; touch junk.log {tmp_path}/out'
    table = 'when = "No module named .signs"\nrun = "sh make.sh {path}"'
    patch = {"calc.py": ("    return a - b", "    from signs import SIGN\n    return a + SIGN * b")}
    done = repaired(own(calc, table, {"make.sh": script}), patch, tests="tests")
    assert (done.errors, list(done.after.state.changes)) == ([], ["calc.py", "signs.py"])
    assert done.text("calc.py").endswith("# seen\n")
    assert not (tmp_path / "out").exists()


def test_a_users_command_that_fails_is_reported(calc):
    done = repaired(own(calc, 'when = "assert"\nrun = "cat absent"'), tests="tests")
    assert done.is_untouched
    assert done.said[0].startswith('The patcher "mine" did not work. It ended with status 1: cat')


@pytest.mark.parametrize(
    ("command", "verifications"),  # The limits are the builder's to see, and gaming the judge's.
    [("s/a - b/a + b  # noqa/ calc.py", 1), ("s/== 5/== -1/ tests/test_calc.py", 0)],
    ids=["silences a tool", "bends a test"],
)
def test_not_even_a_users_patcher_games_the_checks(calc, command, verifications):
    script, path = command.rsplit(" ", 1)
    repo = own(calc, f'when = "assert"\nrun = ["sed", "-i", "{script}", "{path}"]')
    done = repaired(repo, tests="tests", allow_test_changes="tests")
    assert (done.is_untouched, done.gate_runs) == (True, verifications)


def test_fewer_errors_do_not_make_up_for_a_test_that_passed(calc):
    table = """when = "assert"\nrun = ["sed", "-i", "s/a - b/a + b/; s/a . 2/a/", "calc.py"]"""
    more = {
        "tests/test_more.py": "from calc import add\n\ndef test_ones():\n    assert add(1, 1)\n"
    }
    done = repaired(own(calc, table, more), tests="tests")
    assert (done.is_untouched, done.gate_runs) == (True, 1)


def test_a_patcher_that_never_finishes_is_stopped(calc):
    table = 'when = "assert"\npattern = "return $A - b"\nrewrite = "return -1 + $A - b"'
    done = repaired(own(calc, table + '\npaths = "calc.py"'), tests="tests")
    assert (done.is_untouched, done.gate_runs) == (True, MOST_GATE_RUNS)
