package dev.varve.tool.prune;

import dev.varve.VarveException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Removes what a list names from a host, the largest first. */
public record Pruner(HostRoot root, PruneList list, Spared spared) {
  /** What became of a path. */
  public enum Outcome {
    WOULD_REMOVE,
    REMOVED,
    /** Enough was free by the time its turn came. */
    NOT_NEEDED,
    /** All of it is spared. */
    SPARED,
    FAILED
  }

  /**
   * One path of the list.
   *
   * @param size the bytes that are not spared
   * @param problem why it could not be removed
   */
  public record Item(
      Path path, long size, Outcome outcome, List<Spared.Item> kept, @Nullable String problem) {}

  /** All that was done. After a listing, {@code freeAfter} is an estimate. */
  public record Report(List<Item> items, long freeBefore, long freeAfter) {
    public boolean failed() {
      return items.stream().anyMatch(item -> item.outcome() == Outcome.FAILED);
    }
  }

  /** Says what {@link #prune} would do, and changes nothing. */
  public Report preview(OptionalLong wantedFree) throws IOException {
    long before = root.freeSpace();
    long free = before;
    List<Item> items = new ArrayList<>();
    for (Candidate candidate : survey()) {
      Outcome outcome = decide(candidate, free, wantedFree);
      free += outcome == Outcome.WOULD_REMOVE ? candidate.size() : 0;
      items.add(item(candidate, outcome, null));
    }
    return new Report(List.copyOf(items), before, free);
  }

  /**
   * Removes paths until {@code wantedFree} bytes are free, or all of them. What the process may not
   * remove itself goes to {@code fallback}; a path that fails there too does not stop the rest.
   */
  public Report prune(OptionalLong wantedFree, Remover fallback, Consumer<Item> progress)
      throws IOException {
    long before = root.freeSpace();
    List<Item> items = new ArrayList<>();
    for (Candidate candidate : survey()) {
      Outcome outcome = decide(candidate, root.freeSpace(), wantedFree);
      Item item =
          outcome == Outcome.WOULD_REMOVE
              ? remove(candidate, fallback)
              : item(candidate, outcome, null);
      items.add(item);
      progress.accept(item);
    }
    return new Report(List.copyOf(items), before, root.freeSpace());
  }

  private List<Candidate> survey() throws IOException {
    List<Candidate> candidates = new ArrayList<>();
    for (Path path : list.find(root.path())) {
      candidates.add(Candidate.survey(path, spared));
    }
    candidates.sort(Comparator.comparingLong(Candidate::size).reversed());
    return candidates;
  }

  private static Outcome decide(Candidate candidate, long free, OptionalLong wantedFree) {
    if (candidate.pieces().isEmpty()) {
      return Outcome.SPARED;
    }
    boolean enough = wantedFree.isPresent() && free >= wantedFree.getAsLong();
    return enough ? Outcome.NOT_NEEDED : Outcome.WOULD_REMOVE;
  }

  private Item remove(Candidate candidate, Remover fallback) throws InterruptedIOException {
    try {
      for (Path piece : candidate.pieces()) {
        try {
          new DirectRemover(root.path()).remove(piece);
        } catch (FileSystemException e) {
          if (!isRefusal(e)) {
            throw e;
          }
          fallback.remove(piece);
        }
      }
      return item(candidate, Outcome.REMOVED, null);
    } catch (InterruptedIOException e) {
      throw e;
    } catch (IOException | VarveException e) {
      return item(candidate, Outcome.FAILED, e.getMessage());
    }
  }

  /** EACCES has a class of its own; EPERM, which a sticky folder gives, has only its text. */
  private static boolean isRefusal(FileSystemException e) {
    return e instanceof AccessDeniedException || "Operation not permitted".equals(e.getReason());
  }

  private static Item item(Candidate candidate, Outcome outcome, @Nullable String problem) {
    return new Item(candidate.path(), candidate.size(), outcome, candidate.kept(), problem);
  }
}
