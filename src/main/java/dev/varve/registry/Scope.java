package dev.varve.registry;

/** What a token is asked for: a repository, and {@code pull} or {@code pull,push}. */
record Scope(String repository, String actions) {
  static Scope pull(String repository) {
    return new Scope(repository, "pull");
  }

  static Scope push(String repository) {
    return new Scope(repository, "pull,push");
  }

  @Override
  public String toString() {
    return "repository:" + repository + ":" + actions;
  }
}
