"""What generated code promises its callers: signatures, modules and key structures."""
