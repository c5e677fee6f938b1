"""Which side of the split a task of practice falls on."""

from pathlib import Path
from types import SimpleNamespace

from ratchet_bench.practice.book import Book


def test_many_tasks_in_one_function_do_not_use_up_the_held_out_share():
    book = Book(Path(), None, [])
    for name in "abbbbbbcdefghijklm":
        functions = (f"sums.py::{name}",)
        task = SimpleNamespace(functions=functions, is_held_out=book.holds_out(functions))
        book.exercises.append(task)
    held = {task.functions[0][-1] for task in book.exercises if task.is_held_out}
    assert held == set("bfj")
