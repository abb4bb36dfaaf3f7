"""A result as one page of HTML that needs no network and runs no scripts."""
