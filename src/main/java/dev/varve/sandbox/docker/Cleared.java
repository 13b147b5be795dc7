package dev.varve.sandbox.docker;

/** How many of a store's leftovers were removed from the engine, or would be. */
public record Cleared(int containers, int images, int volumes) {}
