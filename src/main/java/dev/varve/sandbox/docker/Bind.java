package dev.varve.sandbox.docker;

import java.nio.file.Path;

/** A path of the engine's host, and where a container has it. */
public record Bind(Path source, String target, boolean readOnly) {}
