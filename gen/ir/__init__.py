"""The intermediate representation, its builder and its interpreter."""
