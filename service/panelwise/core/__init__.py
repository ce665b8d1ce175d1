"""What every feature rests on: the database, its tables, jobs and access."""
