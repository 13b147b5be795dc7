package dev.varve.pipeline;

import dev.varve.net.Network;
import dev.varve.progress.Event;
import dev.varve.registry.Registries;
import dev.varve.sandbox.docker.Engines;
import dev.varve.store.Downloads;
import dev.varve.store.Store;
import java.util.function.Consumer;

/** The outside world, as a build reaches it. Whoever makes these also closes them. */
public record Services(
    Store store,
    Network network,
    Downloads downloads,
    Registries registries,
    Engines engines,
    Consumer<Event> events) {}
