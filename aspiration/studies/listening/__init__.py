"""Patil and Rao's listening test."""
