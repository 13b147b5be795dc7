package dev.varve.input.git;

import com.google.common.io.ByteStreams;
import dev.varve.VarveException;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the output of {@code git cat-file --batch}, one object after another. */
final class GitObjects implements Closeable {
  private static final Pattern HEADER = Pattern.compile("\\p{XDigit}+ (\\w+) (\\d+)");

  /** An object, whose body can be read until the next is asked for. */
  record Raw(String type, long size, InputStream body) {}

  private final InputStream in;
  private @Nullable Raw last;

  GitObjects(Path output) throws IOException {
    in = new BufferedInputStream(Files.newInputStream(output));
  }

  Raw next() throws IOException {
    if (last != null) {
      ByteStreams.exhaust(last.body);
      in.skipNBytes(1);
    }
    StringBuilder line = new StringBuilder();
    for (int c = in.read(); c >= 0 && c != '\n'; c = in.read()) {
      line.append((char) c);
    }
    Matcher header = HEADER.matcher(line);
    if (!header.matches()) {
      throw new VarveException("git lacks an object: it said '" + line + "'");
    }
    long size = Long.parseLong(header.group(2));
    last = new Raw(header.group(1), size, ByteStreams.limit(in, size));
    return last;
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
