package dev.varve.storage.registry;

import dev.varve.InputException;
import dev.varve.Sizes;
import dev.varve.VarveException;
import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.DigestMismatchException;
import dev.varve.format.oci.Image;
import dev.varve.format.oci.Manifest;
import dev.varve.format.oci.MediaTypes;
import dev.varve.format.oci.Platform;
import dev.varve.format.oci.VerifyingInputStream;
import dev.varve.storage.net.Reply;
import dev.varve.storage.net.ResumingStream;
import dev.varve.storage.net.RetryPolicy;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOFunction;
import org.apache.commons.io.function.IOSupplier;

/**
 * Pulls and pushes the manifests, blobs and referrers of one registry repository. Every call
 * retries what is worth retrying.
 */
public final class Repository implements BlobSource {
  private static final String DIGEST_HEADER = "Docker-Content-Digest";
  private static final List<String> TYPES =
      List.of(
          MediaTypes.MANIFEST,
          MediaTypes.INDEX,
          MediaTypes.DOCKER_MANIFEST,
          MediaTypes.DOCKER_INDEX);
  private static final Map<String, String> ACCEPT_MANIFESTS =
      Map.of("Accept", String.join(", ", TYPES));

  private final Reference reference;
  private final Access reads;
  private final Access writes;
  private final Supplier<RetryPolicy> retryPolicy;
  private final Consumer<String> warnings;
  private volatile boolean written;

  /** {@code reads} may lead to a mirror; all that a push asks goes through {@code writes}. */
  Repository(
      Reference reference,
      Access reads,
      Access writes,
      Supplier<RetryPolicy> retryPolicy,
      Consumer<String> warnings) {
    this.reference = reference;
    this.reads = reads;
    this.writes = writes;
    this.retryPolicy = retryPolicy;
    this.warnings = warnings;
  }

  /**
   * Fetches and verifies a manifest or an index. Empty means that the registry said 404, and never
   * that it was busy or denied access: to a cache, that would be hours of needless compiling.
   */
  public Optional<Manifest> manifest(String tagOrDigest) throws IOException {
    return lookUp(access -> fetch(access, tagOrDigest));
  }

  /** The digest of that manifest. This is a HEAD request, which Docker Hub counts as no pull. */
  public Optional<Digest> digest(String tagOrDigest) throws IOException {
    return lookUp(access -> fetchDigest(access, tagOrDigest));
  }

  /** Asks for no right to push unless it has pushed: Quay creates a repository for such a token. */
  private <T> Optional<T> lookUp(IOFunction<Access, Optional<T>> query) throws IOException {
    boolean isWriter = written;
    try {
      return query.apply(reads);
    } catch (RegistryError e) {
      if (!e.isDenial() || !reads.server().knowsUser()) {
        throw e;
      }
      if (!isWriter) {
        throw new HiddenRepositoryException(e);
      }
      return query.apply(writes);
    }
  }

  private Optional<Digest> fetchDigest(Access access, String tagOrDigest) throws IOException {
    String what = reference.withQualifier(tagOrDigest).toString();
    Reply reply =
        retry(
            () -> {
              Reply head = access.ask("HEAD", "manifests/" + tagOrDigest, ACCEPT_MANIFESTS);
              if (head.isTransient()) {
                throw access.server().failure(head, "look up " + what);
              }
              return head;
            });
    if (reply.status() == 404) {
      return Optional.empty();
    }
    Optional<Digest> announced = reply.isSuccess() ? announced(reply) : Optional.empty();
    // The header is optional, and only the reply to a GET says why it is refused.
    return announced.isPresent() ? announced : fetch(access, tagOrDigest).map(Manifest::digest);
  }

  private Optional<Manifest> fetch(Access access, String tagOrDigest) throws IOException {
    Reference wanted = reference.withQualifier(tagOrDigest);
    return retry(
        () -> {
          try (Reply reply = access.ask("GET", "manifests/" + tagOrDigest, ACCEPT_MANIFESTS)) {
            return exists(reply, access, wanted.toString())
                ? Optional.of(readVerified(reply, wanted))
                : Optional.empty();
          }
        });
  }

  private static Manifest readVerified(Reply reply, Reference wanted) throws IOException {
    String what = "the manifest of " + wanted;
    byte[] bytes = reply.body().readNBytes(Manifest.MAX_SIZE + 1);
    if (bytes.length > Manifest.MAX_SIZE) {
      throw new IOException(what + " is over " + Sizes.format(Manifest.MAX_SIZE));
    }

    Digest found = Digest.of(bytes);
    Digest expected = wanted.digest().or(() -> announced(reply)).orElse(found);
    if (!found.equals(expected)) {
      throw new DigestMismatchException(what, expected, found);
    }
    return Manifest.parse(bytes, what);
  }

  private static Optional<Digest> announced(Reply reply) {
    return reply
        .header(DIGEST_HEADER)
        .filter(text -> text.startsWith("sha256:"))
        .map(Digest::parse);
  }

  /** The linux/amd64 image under a tag or digest. Its layers are fetched when they are read. */
  public Image image(String tagOrDigest) throws IOException {
    String what = reference.withQualifier(tagOrDigest).toString();
    Manifest manifest =
        manifest(tagOrDigest)
            .orElseThrow(
                () -> new VarveException(what + " does not exist; check its name and its tag"));
    if (manifest.isIndex()) {
      return image(manifest.select(Platform.LINUX_AMD64, what).digest().toString());
    }
    Image image = Image.read(manifest, this);
    if (!image.config().platform().matches(Platform.LINUX_AMD64)) {
      throw new VarveException(
          "%s is for %s; expected an image for %s"
              .formatted(what, image.config().platform(), Platform.LINUX_AMD64));
    }
    return image;
  }

  public boolean has(Descriptor blob) throws IOException {
    return retry(() -> has(reads, blob));
  }

  private boolean has(Access access, Descriptor blob) throws IOException {
    return exists(access.ask("HEAD", "blobs/" + blob.digest(), Map.of()), access, nameOf(blob));
  }

  private static boolean exists(Reply reply, Access access, String what) throws IOException {
    if (!reply.isSuccess() && reply.status() != 404) {
      throw access.server().failure(reply, "look up " + what);
    }
    return reply.isSuccess();
  }

  @Override
  public InputStream open(Descriptor blob) throws IOException {
    // Each request starts at the registry, since the signed address it redirects to may expire.
    ResumingStream.Request request =
        range -> {
          Reply reply = reads.ask("GET", "blobs/" + blob.digest(), range);
          if (!reply.isSuccess()) {
            throw reads.server().failure(reply, "download " + nameOf(blob));
          }
          return reply;
        };
    return new VerifyingInputStream(
        new ResumingStream(retryPolicy.get(), request), blob, nameOf(blob));
  }

  private <T> T retry(IOSupplier<T> attempt) throws IOException {
    return retryPolicy.get().retry(attempt);
  }

  private String nameOf(Descriptor blob) {
    return "blob " + blob.digest().brief() + " of " + reference.name();
  }

  /**
   * Makes sure that the repository has a blob.
   *
   * @param from opened only if the blob must be uploaded
   * @param mountFrom a repository that has the blob; of use only in the same registry
   * @param progress told the bytes sent so far, which start over if the upload does
   */
  public Transfer push(
      Descriptor blob, BlobSource from, Optional<Reference> mountFrom, LongConsumer progress)
      throws IOException {
    Optional<String> source =
        mountFrom
            .filter(other -> other.registry().equals(reference.registry()))
            .map(Reference::repository)
            .filter(other -> !other.equals(reference.repository()));
    AtomicBoolean tried = new AtomicBoolean();
    return retry(
        () -> {
          // Asked before every attempt: only the reply to the last one may have been lost.
          if (has(writes, blob)) {
            return tried.get() ? Transfer.UPLOADED : Transfer.PRESENT;
          }
          tried.set(true);
          return writes
              .server()
              .uploads()
              .run(new BlobUpload(writes, blob, from, progress), source);
        });
  }

  /**
   * Stores a manifest byte for byte. What it points to must be there already.
   *
   * @throws TagTakenException if it is refused, and the tag names another manifest
   */
  public void push(Manifest manifest, String tagOrDigest) throws IOException {
    Reference as = reference.withQualifier(tagOrDigest);
    if (!as.digest().orElse(manifest.digest()).equals(manifest.digest())) {
      throw new InputException(
          "cannot push to %s: the digest is %s; name a tag".formatted(as, manifest.digest()));
    }
    retry(
        () -> {
          // Besides time, this saves a refusal from registries whose tags are immutable.
          if (!names(head(as), manifest)) {
            putUnlessTaken(manifest, as);
          }
          return as;
        });
  }

  /** Stores a manifest by its digest, even if it is there, to learn whether that is allowed. */
  public void pushAgain(Manifest manifest) throws IOException {
    Reference as = reference.withQualifier(manifest.digest().toString());
    retry(
        () -> {
          put(manifest, as);
          return as;
        });
  }

  private Reply head(Reference as) throws IOException {
    return writes.ask("HEAD", "manifests/" + as.qualifier(), ACCEPT_MANIFESTS);
  }

  private static boolean names(Reply head, Manifest manifest) {
    return head.isSuccess() && announced(head).equals(Optional.of(manifest.digest()));
  }

  /** Registries agree on no status or code for an immutable tag, so this looks at the tag. */
  private void putUnlessTaken(Manifest manifest, Reference as) throws IOException {
    try {
      put(manifest, as);
    } catch (RegistryError refusal) {
      Reply now = head(as);
      if (!names(now, manifest)) {
        throw now.isSuccess() && as.digest().isEmpty() ? new TagTakenException(refusal) : refusal;
      }
    }
  }

  private void put(Manifest manifest, Reference as) throws IOException {
    Reply reply = writes.put("manifests/" + as.qualifier(), manifest.mediaType(), manifest.bytes());
    if (!reply.isSuccess()) {
      throw writes.server().failure(reply, "push " + as);
    }
    written = true;
    // Some registries rewrite a manifest, after which it cannot be pulled by the digest it had.
    String stored = reply.header(DIGEST_HEADER).orElse("no digest");
    if (!stored.equals(manifest.digest().toString())) {
      warnings.accept(
          "%s: pushed the manifest %s, but the registry reports %s"
              .formatted(writes.repository(), manifest.digest(), stored));
    }
  }

  /** Pushes manifests that have one subject, so that they are listed among its referrers. */
  synchronized void attach(List<Manifest> referrers) throws IOException {
    for (Manifest referrer : referrers) {
      push(referrer, referrer.digest().toString());
    }
    Digest subject = referrers.get(0).subject().orElseThrow().digest();
    if (!retry(() -> listsReferrers(subject))) {
      list(referrers, reference.withQualifier("sha256-" + subject.hex()));
    }
  }

  /**
   * Lists them all in one write, which is all that an immutable tag takes.
   *
   * @see <a
   *     href="https://github.com/opencontainers/distribution-spec/blob/v1.1.0/spec.md#referrers-tag-schema">The
   *     fallback tag</a>
   */
  private void list(List<Manifest> referrers, Reference tag) throws IOException {
    Manifest index = fetch(writes, tag.qualifier()).orElse(Manifest.index(List.of()));
    if (!index.isIndex()) {
      throw new VarveException(tag + " should list attachments but is an image; delete the tag");
    }
    List<Digest> listed = index.manifests().stream().map(Descriptor::digest).toList();
    List<Descriptor> added =
        referrers.stream()
            .map(Manifest::descriptor)
            .filter(entry -> !listed.contains(entry.digest()))
            .toList();
    if (added.isEmpty()) {
      return;
    }
    List<Descriptor> all = Stream.concat(index.manifests().stream(), added.stream()).toList();
    try {
      push(Manifest.index(all), tag.qualifier());
    } catch (TagTakenException e) {
      warnings.accept(
          "%s. It keeps its earlier attachments, and the new ones are found only by digest: %s"
              .formatted(e.getMessage(), added.stream().map(Descriptor::digest).toList()));
    }
  }

  private boolean listsReferrers(Digest subject) throws IOException {
    try (Reply reply =
        writes.ask("GET", "referrers/" + subject, Map.of("Accept", MediaTypes.INDEX))) {
      if (reply.isTransient()) {
        throw writes.server().failure(reply, "list the referrers in " + reference.name());
      }
      // The specification says 404, but older registries answer an unknown path in many ways.
      return reply.isSuccess()
          && reply.header("Content-Type").orElse("").startsWith(MediaTypes.INDEX);
    }
  }
}
