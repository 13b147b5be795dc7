package dev.varve.storage.registry;

import com.google.common.collect.ImmutableList;

/** How a hosted registry differs from the {@code distribution} registry, as far as is known. */
enum Profile {
  /** Denies a repository that does not exist, and counts each GET of a manifest as a pull. */
  DOCKER_HUB(Manner.TOKENS, Manner.HIDES_MISSING),
  /** Has no referrers API, and ends an upload after ten minutes. */
  GHCR(Manner.TOKENS),
  /** Takes only the media types that it lists, and 200 blobs to a manifest. */
  GITLAB(Manner.TOKENS, Manner.LISTS_TYPES),
  /** See endpoints/v2/v2auth.py and image/oci in its source. */
  QUAY(
      Manner.TOKENS,
      Manner.HIDES_MISSING,
      Manner.CREATES_WITH_TOKEN,
      Manner.CHECKS_IMAGES,
      Manner.REFERRERS),
  /** Takes a password that expires. This one has immutable tags. */
  ECR(Manner.IMMUTABLE_TAGS, Manner.REFERRERS),
  /** As GitLab, Harbor or Docker Hub may be set up. */
  IMMUTABLE_WITHOUT_REFERRERS(Manner.TOKENS, Manner.IMMUTABLE_TAGS);

  enum Manner {
    TOKENS,
    HIDES_MISSING,
    CREATES_WITH_TOKEN,
    LISTS_TYPES,
    CHECKS_IMAGES,
    IMMUTABLE_TAGS,
    REFERRERS
  }

  private final ImmutableList<Manner> manners;

  Profile(Manner... manners) {
    this.manners = ImmutableList.copyOf(manners);
  }

  boolean has(Manner manner) {
    return manners.contains(manner);
  }
}
