"""The science. Arrays and frames go in and come out; nothing here connects or prints."""
