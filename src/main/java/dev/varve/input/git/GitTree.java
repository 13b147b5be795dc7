package dev.varve.input.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses the output of git's plumbing commands about a commit's files. */
final class GitTree {
  private static final Pattern ITEM =
      Pattern.compile("([0-7]+) (\\w+) (\\p{XDigit}+)\t([^\\x00]+)\\x00");
  private static final Pattern STAGED =
      Pattern.compile("([0-7]+) (\\p{XDigit}+) [02]\t([^\\x00]+)\\x00");
  private static final int SUBMODULE = 0160000;
  private static final int SYMLINK = 0120000;
  private static final int MAX_LINK_SIZE = 4096;

  /** A blob, a tree, or a submodule's commit. */
  record Item(Name name, int mode, String type, String object) {
    boolean isBlob() {
      return type.equals("blob");
    }

    boolean isTree() {
      return type.equals("tree");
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

  /** Reads the output of {@code ls-files --stage -z}. Of a conflict, our side counts. */
  static List<Item> staged(byte[] listing) {
    List<Item> items = new ArrayList<>();
    for (Matcher line = STAGED.matcher(new String(listing, ISO_8859_1)); line.find(); ) {
      int mode = Integer.parseInt(line.group(1), 8);
      String type = mode == SUBMODULE ? "commit" : "blob";
      items.add(new Item(Name.ofLatin1(line.group(3)), mode, type, line.group(2)));
    }
    return items;
  }

  /** Gives the items with their contents. A submodule is an empty folder. */
  static void export(HostGit git, List<Item> items, EntrySink sink) throws IOException {
    try (GitObjects blobs =
        git.objects(items.stream().filter(Item::isBlob).map(Item::object).toList())) {
      for (Item item : items) {
        if (!item.isBlob()) {
          sink.add(Entry.directory(item.name, 0755));
        } else if (item.mode == SYMLINK) {
          sink.add(Entry.symlink(item.name, blobs.next().body().readNBytes(MAX_LINK_SIZE)));
        } else {
          GitObjects.Raw blob = blobs.next();
          sink.add(
              Entry.file(item.name, (item.mode & 0100) == 0 ? 0644 : 0755, blob.size()),
              blob.body());
        }
      }
    }
  }
}
