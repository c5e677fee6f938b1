goals: Show prices in €, as the café does
tests: tests/test_prices.py
