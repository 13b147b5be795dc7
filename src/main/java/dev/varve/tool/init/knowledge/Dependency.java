package dev.varve.tool.init.knowledge;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.util.List;

/** Something that projects look for; {@code dependencies.toml} explains each part. */
public record Dependency(
    @JsonSetter(nulls = Nulls.AS_EMPTY) String names,
    List<String> packages,
    boolean rocm,
    @JsonSetter(nulls = Nulls.AS_EMPTY) List<String> vendor,
    boolean headers) {}
