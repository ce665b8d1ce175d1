"""Mail: addresses, the outbox, and handing a letter to the mail server."""
