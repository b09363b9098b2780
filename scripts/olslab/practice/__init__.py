"""The public practice page of a class: its variants, and what the browser needs to check them."""
