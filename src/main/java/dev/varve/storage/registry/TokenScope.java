package dev.varve.storage.registry;

/** What a token is asked for: a repository, and {@code pull} or {@code pull,push}. */
record TokenScope(String repository, String actions) {
  static TokenScope pull(String repository) {
    return new TokenScope(repository, "pull");
  }

  static TokenScope push(String repository) {
    return new TokenScope(repository, "pull,push");
  }

  @Override
  public String toString() {
    return "repository:" + repository + ":" + actions;
  }
}
