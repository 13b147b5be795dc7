package dev.varve.sandbox;

/** The cores and the bytes of memory of the engine's machine. */
public record Capacity(int cores, long memory) {}
