# yaml-language-server: $schema=../card.schema.json
# A Design Card. Only `goals` is required. The file's name is the card's slug.
goals:
  - "Say here what should be different, with an example of the input and the right result"

# Tests that must pass. A test that fails today is the best guide and the best proof.
# tests:
#   - "tests/test_prices.py::test_discount_is_rounded"

# The files that may change. New test files are always allowed.
# allowedPaths:
#   - "src/**"

# Statements that the report answers one by one.
# acceptance:
#   - "test_discount_is_rounded passes"
