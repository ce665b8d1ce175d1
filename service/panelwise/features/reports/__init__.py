"""What a model says, as content that pages, HTML reports and Word files all show."""
