package dev.varve.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.io.ByteStreams;
import dev.varve.tar.Entry;
import dev.varve.tar.EntrySink;
import dev.varve.tar.Name;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses the output of git's plumbing commands about a commit's files. */
final class GitTree {
  private static final Pattern ITEM =
      Pattern.compile("([0-7]+) (\\w+) (\\p{XDigit}+)\t([^\\x00]+)\\x00");
  private static final Pattern BLOB_HEADER = Pattern.compile("\\p{XDigit}+ blob (\\d+)");
  private static final int SYMLINK = 0120000;
  private static final int MAX_LINK_SIZE = 4096;

  /** A blob, a tree, or a submodule's commit. */
  record Item(Name name, int mode, String type, String object) {
    boolean isBlob() {
      return type.equals("blob");
    }

    boolean isSubmodule() {
      return type.equals("commit");
    }
  }

  private GitTree() {}

  /** Reads the output of {@code ls-tree -z}. */
  static List<Item> items(byte[] listing) {
    return ITEM.matcher(new String(listing, ISO_8859_1)).results().map(GitTree::item).toList();
  }

  private static Item item(MatchResult line) {
    int mode = Integer.parseInt(line.group(1), 8);
    return new Item(Name.ofLatin1(line.group(4)), mode, line.group(2), line.group(3));
  }

  /** Joins the items with the output of {@code cat-file --batch} for their blobs. */
  static void export(List<Item> items, InputStream blobs, Name folder, EntrySink sink)
      throws IOException {
    for (Item item : items) {
      Name name = folder.resolve(item.name);
      if (!item.isBlob()) {
        sink.add(Entry.directory(name, 0755));
        continue;
      }
      long size = readSize(blobs, name);
      InputStream body = ByteStreams.limit(blobs, size);
      if (item.mode == SYMLINK) {
        sink.add(Entry.symlink(name, body.readNBytes(MAX_LINK_SIZE)));
      } else {
        sink.add(Entry.file(name, Placement.fileMode(item.mode), size), body);
      }
      ByteStreams.exhaust(body);
      blobs.skipNBytes(1);
    }
  }

  private static long readSize(InputStream blobs, Name name) throws IOException {
    StringBuilder line = new StringBuilder();
    for (int c = blobs.read(); c >= 0 && c != '\n'; c = blobs.read()) {
      line.append((char) c);
    }
    Matcher header = BLOB_HEADER.matcher(line);
    if (!header.matches()) {
      throw new IOException("git has no contents for " + name + ": it said '" + line + "'");
    }
    return Long.parseLong(header.group(1));
  }
}
