"""Many games at once: `Games`, their `Views`, and the `Moves` of those as arrays."""
