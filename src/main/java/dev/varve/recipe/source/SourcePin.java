package dev.varve.recipe.source;

import java.util.Collections;
import java.util.SortedMap;

/**
 * What a tag or a branch stood for when it was looked up.
 *
 * @param id a commit's hash, or an image's digest
 * @param tags for a source that keeps its history: the object of each tag in that history
 */
public record SourcePin(String id, SortedMap<String, String> tags) {
  public static SourcePin of(String id) {
    return new SourcePin(id, Collections.emptySortedMap());
  }
}
