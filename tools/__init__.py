"""Building, showing and checking the add-on. None of this is shipped."""
