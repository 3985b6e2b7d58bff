"""Judges `fp16bench convert` without any of its code, and sets it beside other converters."""
