package dev.varve.recipe;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.List;

/**
 * A container's health check, as Docker's image configuration holds it. Times are in nanoseconds,
 * and zero leaves a value to the engine.
 *
 * @param test {@code [NONE]}, {@code [CMD, ARGUMENT...]} or {@code [CMD-SHELL, LINE]}
 */
@JsonInclude(JsonInclude.Include.NON_DEFAULT)
public record Healthcheck(
    @JsonProperty("Test") List<String> test,
    @JsonProperty("Interval") long interval,
    @JsonProperty("Timeout") long timeout,
    @JsonProperty("StartPeriod") long startPeriod,
    @JsonProperty("StartInterval") long startInterval,
    @JsonProperty("Retries") int retries) {}
