"""What the answers say: fits, diagnostics, assessment, rules and planning."""
