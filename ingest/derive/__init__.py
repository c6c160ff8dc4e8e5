"""Stages that compute rows from evidence."""
