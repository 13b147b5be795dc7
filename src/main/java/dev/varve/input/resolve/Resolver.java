package dev.varve.input.resolve;

import dev.varve.recipe.plan.BuildUnit;
import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;

/** Settles all of an image that needs no step to run. */
public interface Resolver {
  /** The image for a build; {@code named} is what the command line asks for. */
  ResolvedImage resolve(List<BuildUnit> named) throws IOException;

  /** The image for bringing its lock up to date; {@code update} picks the entries that move. */
  ResolvedImage resolveToLock(List<BuildUnit> named, boolean refreshBase, Predicate<String> update)
      throws IOException;

  /** The image as far as the caches know its bases; see {@link BaseProvider#peek}. */
  ResolvedImage peek(boolean online) throws IOException;
}
