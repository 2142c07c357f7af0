"""The buttons. Each module lists its operators in `CLASSES`."""
