"""The largest inputs that are accepted. docs/limits.md lists them for users."""

FACTORS = 100
LEVELS = 50
TERMS = 500
OPTIONS = 20
CONSTRAINTS = 200
EXPRESSION_LENGTH = 2_000
EXPRESSION_DEPTH = 20
SCENARIOS = 2_000
NAME_LENGTH = 300
TEXT_LENGTH = 20_000
