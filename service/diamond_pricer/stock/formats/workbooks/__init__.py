"""Reads xlsx, xls and ods workbooks, and writes xlsx."""
