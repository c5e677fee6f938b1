from ratchet_builder.context.pack import Packing
from ratchet_builder.context.rank import Suspect
from ratchet_builder.context.related_code import relatives
from ratchet_repo.graph.index import Graph
from ratchet_repo.working_tree import working_tree

FILES = {
    "money.py": "class Money:\n    cents: int\n\n    def shout(self):\n        return 1\n",
    "bill.py": (
        "from money import Money\n\n\n"
        "def net_total(lines, discount) -> Money:\n    return sum(lines) - discount\n\n\n"
        "def greet():\n    print('hello')\n\n\n"
        "def gross_total(lines, discount):\n    return sum(lines)\n"
    ),
    "shop.py": "import bill\n\n\ndef pay():\n    return bill.net_total([], 0)\n",
    "other.py": "def unrelated(net_total):\n    return net_total\n",
    "test_bill.py": "import bill\n\n\ndef test_it():\n    bill.net_total([], 0)\n",
}


def test_a_function_brings_its_types_callers_and_neighbours(repo, home):
    state = working_tree(repo.write(FILES).path)
    found = relatives(Graph(state, home), Suspect("bill.py", "net_total"), lambda p: "test" in p)
    assert [suspect.name for suspect in found] == ["Money", "pay", "gross_total"]


def test_of_a_type_the_fields_are_shown_and_of_a_long_function_the_suspect_part(repo):
    body = "".join(f"    step_{n} = {n}\n" for n in range(400))
    money = FILES["money.py"] + f"\n\ndef long():\n{body}"
    packing = Packing(working_tree(repo.write({"money.py": money}).path), 1000, terse=False)
    packing.fill([Suspect("money.py", "long", 200), Suspect("money.py", "Money")], 2)
    [excerpt] = packing.excerpts
    assert (excerpt.anchor, packing.has_fragment) == ("1-2, 8, 180-220", True)
