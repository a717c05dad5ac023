"""The volumes that hold a trial's files: a plain folder, or a filesystem that is made for the trial.

This file imports nothing, because the app imports some of these modules, and others load only on Linux.
"""
