"""Finds the text that may still order a step, although the extractor reads no instruction in it.

A step is absent only if its words are gone from live text. Each location here is doubtful, so it gives an `info`.
"""
