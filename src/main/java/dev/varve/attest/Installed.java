package dev.varve.attest;

import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * A package that came with the base, of which Varve has no file and so no hash.
 *
 * @param type {@code deb} or {@code rpm}
 */
public record Installed(
    @JsonProperty("type") String type,
    @JsonProperty("name") String name,
    @JsonProperty("version") String version,
    @JsonProperty("arch") String arch) {}
