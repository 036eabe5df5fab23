"""A thin and fast view of libclang's syntax tree."""
