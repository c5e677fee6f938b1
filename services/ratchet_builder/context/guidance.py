"""What learning adds to a run's prompts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ratchet.contracts.learning import Bundle, Example, Rule, Variant
from ratchet.models.backend import Profile
from ratchet_repo.projects.file_roles import matches

_RULE_CHARACTERS = 4000
_SMALL_EXAMPLE = 600
_ROOM_FOR_EXAMPLES = 4096  # Tokens of context.


@dataclass(frozen=True)
class Guidance:
    """The rules and examples that the learning service gives a run."""

    rules: Sequence[Rule] = ()  # The narrowest first.
    examples: Sequence[Example] = ()
    variant: Variant = "direct"
    bundle: Bundle = "examples"

    def rules_for(self, paths: Collection[str]) -> list[str]:
        worded = [
            f"In {rule.path}: {rule.text}" if rule.path else rule.text
            for rule in self.rules
            if not rule.path or any(matches([rule.path], path) for path in paths)
        ]
        while sum(map(len, worded)) > _RULE_CHARACTERS:
            worded.pop()
        return worded

    def examples_for(self, profile: Profile) -> Sequence[Example]:
        if profile.context_tokens < _ROOM_FOR_EXAMPLES:
            return ()
        short = [example for example in self.examples if len(example.patch) <= _SMALL_EXAMPLE]
        return short[:1] if profile.small else self.examples
