package dev.varve.storage.progress;

/** Something that a person watching a build would want to know. Events arrive from any thread. */
public sealed interface Event {
  /** A layer, or the base, missed the cache and is being made. */
  record Started(String layer, String reason) implements Event {}

  /** What a started layer is doing now. */
  record Phase(String layer, String text) implements Event {}

  /** A line that a step printed. */
  record Output(String layer, String line) implements Event {}

  record Finished(LayerReport layer) implements Event {}

  /** A step failed while others go on; the build will fail. */
  record Failed(String layer, String message) implements Event {}

  /** Bytes on their way; the last event of a transfer has {@code done == total}. */
  record Transfer(String what, long done, long total) implements Event {}

  /** A person takes over the terminal, so nothing more may be drawn on it. */
  record Handover(String text) implements Event {}

  /** How a layer's compile caches did. */
  record Compiled(String layer, String text) implements Event {}

  record Notice(String text) implements Event {}

  record Warning(String text) implements Event {}
}
