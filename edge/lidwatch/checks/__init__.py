"""Helps an owner to set the monitor up: is it aimed well, and does each part work?"""
