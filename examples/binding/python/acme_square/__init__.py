"""Squares a number with ggml."""

from ._square import square

__all__: list[str] = ["square"]
