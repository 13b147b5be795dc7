package dev.varve.tool.init.cmake;

import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * The container that a dry run imagines.
 *
 * @param variables what CMake defines there, and the environment as {@code ENV{NAME}}
 * @param provides whether it has a package, library, header, program or language of this name
 * @param probes the value of a variable that a package or a program sets, where that is known
 */
public record BuildHost(
    Map<String, String> variables,
    Function<String, Truth> provides,
    Function<String, Optional<String>> probes) {}
