package dev.varve.builder.capture;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Multimap;
import com.google.common.collect.SetMultimap;
import com.google.common.io.ByteStreams;
import dev.varve.BulkInputStream;
import dev.varve.OutputFiles;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.format.tar.Packed;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Looks for secrets in a tar entry's name, link target, attributes and body, and inside archives
 * and compressed files.
 */
public final class SecretSearch {
  private static final int DEEPEST = 6;
  private static final int PEEK = 512;
  private static final int GRAM = 4;

  private static final int FILTER_BITS = 20;

  /** The name of the secret that each text gives away. */
  private final Map<String, String> sought = new HashMap<>();

  /**
   * Every occurrence of a text covers an aligned group of four bytes among its first seven. So only
   * each fourth position is looked at, and only where this filter knows the group.
   */
  private final BitSet grams = new BitSet(1 << FILTER_BITS);

  private final SetMultimap<Integer, String> byGram = HashMultimap.create();
  private final String remedy;
  private final Optional<Path> scratch;
  private int longest;

  /** With a {@code scratch} folder, archives are opened too. */
  public SecretSearch(Multimap<String, byte[]> secrets, Optional<Path> scratch, String remedy) {
    secrets.forEach(
        (name, value) ->
            SecretForms.of(value).stream()
                .map(SecretSearch::withoutBreaks)
                .filter(form -> form.length() >= SecretForms.SHORTEST)
                .forEach(form -> sought.put(form, name)));
    for (String form : sought.keySet()) {
      longest = Math.max(longest, form.length());
      for (int offset = 0; offset < GRAM; offset++) {
        grams.set(hash(form, offset));
        byGram.put(hash(form, offset), form);
      }
    }
    this.scratch = scratch;
    this.remedy = remedy;
  }

  public boolean isEmpty() {
    return sought.isEmpty();
  }

  /** Passes entries on to {@code sink}, and fails at the first that holds a secret. */
  public EntrySink guard(EntrySink sink) {
    return isEmpty()
        ? sink
        : (entry, body) -> {
          searchHeader(entry);
          BufferedInputStream buffered = new BufferedInputStream(body, PEEK);
          String file = entry.name().toString();
          if (scratch.isEmpty() || !Packed.is(buffered)) {
            sink.add(entry, new Watched(buffered, file));
            return;
          }
          Path copy = scratch.get().resolve("archive");
          OutputFiles.write(copy, buffered::transferTo);
          try (InputStream in = Files.newInputStream(copy);
              InputStream again = Files.newInputStream(copy)) {
            searchInside(new BufferedInputStream(in), file, DEEPEST);
            sink.add(entry, new Watched(again, file));
          } finally {
            Files.delete(copy);
          }
        };
  }

  private void searchHeader(Entry entry) {
    // The message must not repeat the secret, so it names only the top folder.
    Name top =
        Stream.iterate(entry.name(), Name::parent)
            .filter(name -> name.parent().isRoot())
            .findFirst()
            .orElseThrow();
    search(top.latin1(), "the name of a file");
    search("/" + entry.name().latin1(), "the name of a file below " + top);
    search(entry.link().latin1(), "the target of the link " + entry.name());
    entry
        .xattrs()
        .forEach(
            (name, value) ->
                search(
                    withoutBreaks(name + "\0" + value.latin1()),
                    "an attribute of " + entry.name()));
  }

  /** Searches what a stream holds once it is unpacked. It stays open. */
  private void searchInside(BufferedInputStream packed, String file, int depth)
      throws InterruptedIOException {
    try {
      Packed.forEachInside(
          packed,
          member -> {
            BufferedInputStream in = new BufferedInputStream(new Watched(member, file));
            if (depth > 0 && Packed.is(in)) {
              searchInside(in, file, depth - 1);
            }
            ByteStreams.exhaust(in);
          });
    } catch (InterruptedIOException e) {
      throw e;
    } catch (IOException notWhatItSeemed) {
      // Its own bytes are searched all the same.
    }
  }

  private static int hash(String text, int at) {
    int gram =
        text.charAt(at)
            | text.charAt(at + 1) << 8
            | text.charAt(at + 2) << 16
            | text.charAt(at + 3) << 24;
    return (gram * 0x9E3779B1) >>> (Integer.SIZE - FILTER_BITS);
  }

  private void search(String latin1, String where) {
    for (int at = 0; at + GRAM <= latin1.length(); at += GRAM) {
      int hash = hash(latin1, at);
      if (grams.get(hash)) {
        for (String form : byGram.get(hash)) {
          for (int offset = 0; offset < GRAM; offset++) {
            if (latin1.startsWith(form, at - offset)) {
              throw new SecretLeakException(
                  "it wrote " + sought.get(form) + " into " + where + "; " + remedy);
            }
          }
        }
      }
    }
  }

  private final class Watched extends BulkInputStream {
    private final InputStream in;
    private final String file;
    private String recent = "";

    Watched(InputStream in, String file) {
      this.in = in;
      this.file = file;
    }

    @Override
    protected int readSome(byte[] buffer, int offset, int length) throws IOException {
      int count = in.read(buffer, offset, length);
      if (count > 0) {
        // Without line breaks, since Base64 and hex are written in lines.
        String window = recent + withoutBreaks(new String(buffer, offset, count, ISO_8859_1));
        search(window, file);
        recent = window.substring(Math.max(0, window.length() - longest));
      }
      return count;
    }
  }

  private static String withoutBreaks(String text) {
    return text.replace("\n", "").replace("\r", "");
  }
}
