package dev.varve.build;

import dev.varve.engine.Engines;
import dev.varve.net.Network;
import dev.varve.registry.Registries;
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
