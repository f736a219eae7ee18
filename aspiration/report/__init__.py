"""Results for people: terminal tables and offline HTML."""
