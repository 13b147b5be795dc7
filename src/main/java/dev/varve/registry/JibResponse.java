package dev.varve.registry;

import com.google.api.client.http.LowLevelHttpResponse;
import dev.varve.net.Reply;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A successful reply to a write, of which Jib reads the status and the headers. */
final class JibResponse extends LowLevelHttpResponse {
  private final int status;
  private final List<Map.Entry<String, String>> headers = new ArrayList<>();

  JibResponse(Reply reply) {
    this.status = reply.status();
    for (String name : List.of("Location", "Docker-Content-Digest")) {
      reply.header(name).ifPresent(value -> headers.add(Map.entry(name, value)));
    }
  }

  @Override
  public int getStatusCode() {
    return status;
  }

  @Override
  public int getHeaderCount() {
    return headers.size();
  }

  @Override
  public String getHeaderName(int index) {
    return headers.get(index).getKey();
  }

  @Override
  public String getHeaderValue(int index) {
    return headers.get(index).getValue();
  }

  @Override
  public InputStream getContent() {
    return InputStream.nullInputStream();
  }

  @Override
  public long getContentLength() {
    return 0;
  }

  @Override
  public @Nullable String getContentEncoding() {
    return null;
  }

  @Override
  public @Nullable String getContentType() {
    return null;
  }

  @Override
  public @Nullable String getStatusLine() {
    return null;
  }

  @Override
  public @Nullable String getReasonPhrase() {
    return null;
  }
}
