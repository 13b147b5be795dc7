package dev.varve.storage.registry;

/** A user and password, or an identity token; {@code origin} says where it was found. */
record Credential(String user, String secret, String origin) {
  /** The user that credential helpers give with an identity token. */
  static final String TOKEN_USER = "<token>";

  boolean isIdentityToken() {
    return user.equals(TOKEN_USER);
  }

  @Override
  public String toString() {
    return "the credentials from " + origin;
  }
}
