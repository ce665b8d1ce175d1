"""An assessment as a record, and in words."""
