"""The second half of scripts/test. With no component chosen, it says which are due."""

import argparse
import sys
from pathlib import Path

from scripts.tiers.components import COMPONENTS
from scripts.tiers.inputs import Checkout
from scripts.tiers.record import RECORD, read_record
from scripts.tiers.run import install, run_components, run_long_tests


def _arguments() -> argparse.Namespace:
    known = [component.name for component in COMPONENTS]
    parser = argparse.ArgumentParser("scripts/test", description="See docs/testing.md.")
    parser.add_argument("names", nargs="*", metavar="COMPONENT", help=", ".join(known))
    parser.add_argument("--changed", action="store_true", help="those that are due")
    parser.add_argument("--all", action="store_true", help="every component")
    parser.add_argument("--long", action="store_true", help="their long tests too")
    args = parser.parse_args()
    for name in set(args.names) - set(known):
        parser.error(f'There is no component "{name}". Choose from {", ".join(known)}.')
    if args.long and not (args.names or args.changed or args.all):
        parser.error("--long goes with --all, --changed or a component's name.")
    return args


def main(root: Path) -> bool:
    args, checkout, record = _arguments(), Checkout(root), read_record(root)
    digests = {component.name: checkout.digest(component) for component in COMPONENTS}
    due = [name for name, digest in digests.items() if record.get(name) != digest]
    print(f"==> Changed since they last passed: {', '.join(due) or 'no component'}.", flush=True)
    wanted = {*args.names, *(due if args.changed else ()), *(digests if args.all else ())}
    chosen = [component for component in COMPONENTS if component.name in wanted]
    ready = install(root, chosen)
    passed = run_components(root, ready, digests)
    failed = [component.name for component in chosen if component not in passed]
    if args.long and not run_long_tests(root, ready):
        failed.append("the long tests")
    if read_record(root) != record:
        print(f"==> The passes are in {RECORD}. Commit it.")
    if failed:
        print(f"==> Failed: {', '.join(failed)}.")
    return not failed


if __name__ == "__main__":
    sys.exit(not main(Path(__file__).parents[2]))
