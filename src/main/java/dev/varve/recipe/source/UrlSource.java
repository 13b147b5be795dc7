package dev.varve.recipe.source;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * A download.
 *
 * @param unpack whether it is an archive to unpack, rather than a file to keep
 * @param strip leading folders to drop; if absent, an archive's single top folder is dropped
 */
public record UrlSource(String url, Digest sha256, boolean unpack, OptionalInt strip, String into)
    implements Source {
  @Override
  public String origin() {
    return SourceUrls.printable(url) + " " + sha256;
  }

  @Override
  public Optional<String> address() {
    return Optional.of(url);
  }

  @Override
  public Optional<Digest> download() {
    return Optional.of(sha256);
  }

  @Override
  public boolean isOneFile() {
    return !unpack;
  }

  @Override
  public ObjectNode json() {
    return Json.object().put("url", url).put("sha256", sha256.hex());
  }

  @Override
  public <T, E extends Exception> T accept(Visitor<T, E> visitor) throws E {
    return visitor.url(this);
  }
}
