"""What commands share: options, files, the database and plain text."""
