package dev.varve.attest;

/**
 * A package that came with the base, of which Varve has no file and so no hash.
 *
 * @param type {@code deb} or {@code rpm}
 */
public record Installed(String type, String name, String version, String arch) {}
