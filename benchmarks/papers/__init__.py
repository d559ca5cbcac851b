"""The benchmark page: the papers' tables, with our figures under theirs."""
