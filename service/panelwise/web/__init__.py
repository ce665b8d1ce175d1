"""What every route rests on: guards, uploads, downloads and errors."""
