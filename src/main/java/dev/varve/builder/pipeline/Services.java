package dev.varve.builder.pipeline;

import dev.varve.sandbox.Runner;
import dev.varve.sandbox.docker.Engines;
import dev.varve.storage.net.Network;
import dev.varve.storage.progress.Event;
import dev.varve.storage.registry.Registries;
import dev.varve.storage.store.Store;
import java.util.function.Consumer;

/**
 * What a command has opened. It is for the wiring alone: every other class is given just what it
 * uses.
 *
 * @param engines serves only bases and outputs that name an engine, since steps run on {@code
 *     runner}
 */
public record Services(
    Store store,
    Network network,
    Registries registries,
    Engines engines,
    Runner runner,
    Consumer<Event> events) {}
