package dev.varve.input.git;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A {@code .git} folder that depends on nothing but these values: no remote, reflog, branch or
 * time, and nothing of how the repository was cloned or packed. It holds every commit and tag of
 * the history, but the files of the newest commit alone.
 *
 * @param tags the object of each tag
 * @param shallow the commits whose parents are cut off
 * @param index the files that git tracks
 * @param modified those that git is to compare. It takes the others as unchanged, so a file that
 *     was left out or patched makes no version "dirty"
 */
record GitFolder(
    String commit,
    SortedMap<String, String> tags,
    List<String> shallow,
    List<GitTree.Item> index,
    Set<Name> modified) {
  private static final int STAT_WORDS_BEFORE_MODE = 6;
  private static final int STAT_WORDS_AFTER_MODE = 3;
  private static final int ASSUME_UNCHANGED = 0x8000;
  private static final int MAX_NAME_LENGTH = 0xfff;

  /** Differs whenever the folder does. */
  Digest identity() {
    return Digest.of(Json.bytes(List.of(commit, tags, shallow, Digest.of(indexFile()))));
  }

  /** Gives the folder's entries, with objects from {@code git}. */
  void export(HostGit git, EntrySink sink) throws IOException {
    for (String folder :
        List.of("", "/objects", "/objects/pack", "/refs", "/refs/heads", "/refs/tags")) {
      sink.addFolder(".git" + folder);
    }
    String format =
        isSha1()
            ? "\trepositoryformatversion = 0\n"
            : "\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = sha256\n";
    sink.addFile(
        ".git/config", ("[gc]\n\tauto = 0\n[core]\n\tbare = false\n" + format).getBytes(UTF_8));
    sink.addFile(".git/HEAD", lines(Stream.of(commit)));
    sink.addFile(".git/index", indexFile());
    sink.addFile(
        ".git/packed-refs",
        lines(tags.entrySet().stream().map(tag -> tag.getValue() + " refs/tags/" + tag.getKey())));
    if (!shallow.isEmpty()) {
      sink.addFile(".git/shallow", lines(shallow.stream()));
    }
    SortedSet<String> objects = objects(git);
    Path pack =
        git.workspace().write("objects.pack", out -> GitPack.write(git, objects, hash(), out));
    Path packIndex = pack.resolveSibling("objects.idx");
    Files.deleteIfExists(packIndex);
    String noReverse = "pack.writeReverseIndex=false";
    List<String> ids =
        git.lines("-c", noReverse, "index-pack", "--index-version=2", pack.toString());
    String name = ".git/objects/pack/pack-" + ids.get(0);
    sink.addFile(Name.of(name + ".idx"), 0644, packIndex);
    sink.addFile(Name.of(name + ".pack"), 0644, pack);
  }

  private SortedSet<String> objects(HostGit git) throws IOException {
    SortedSet<String> objects = new TreeSet<>(git.lines("rev-parse", commit, commit + "^{tree}"));
    Stream.concat(git.list(commit).stream(), index.stream())
        .filter(item -> !item.isSubmodule())
        .forEach(item -> objects.add(item.object()));
    String tips = commit + "\n" + String.join("\n", tags.values());
    String walk = shallow.contains(commit) ? "--no-walk" : "--do-walk";
    for (String line :
        Files.readAllLines(
            git.file(tips, "rev-list", "--objects", "--filter=tree:0", walk, "--stdin"),
            ISO_8859_1)) {
      objects.add(line.substring(0, commit.length()));
    }
    return objects;
  }

  /**
   * Version 2 of <a href="https://git-scm.com/docs/gitformat-index">the format</a>, with no times.
   */
  private byte[] indexFile() {
    List<GitTree.Item> sorted =
        index.stream().sorted(Comparator.comparing(item -> item.name().latin1())).toList();
    ByteArrayDataOutput out = ByteStreams.newDataOutput();
    out.write("DIRC".getBytes(UTF_8));
    out.writeInt(2);
    out.writeInt(sorted.size());
    for (GitTree.Item item : sorted) {
      byte[] name = item.name().bytes();
      byte[] object = HexFormat.of().parseHex(item.object());
      out.write(new byte[STAT_WORDS_BEFORE_MODE * Integer.BYTES]);
      out.writeInt(item.mode());
      out.write(new byte[STAT_WORDS_AFTER_MODE * Integer.BYTES]);
      out.write(object);
      out.writeShort(
          (modified.contains(item.name()) ? 0 : ASSUME_UNCHANGED)
              | Math.min(name.length, MAX_NAME_LENGTH));
      out.write(name);
      out.write(new byte[Long.BYTES - (object.length + Short.BYTES + name.length) % Long.BYTES]);
    }
    out.write(hash().hashBytes(out.toByteArray()).asBytes());
    return out.toByteArray();
  }

  @SuppressWarnings("deprecation") // Git's formats prescribe SHA-1.
  private HashFunction hash() {
    return isSha1() ? Hashing.sha1() : Hashing.sha256();
  }

  private boolean isSha1() {
    return commit.length() == 40;
  }

  private static byte[] lines(Stream<String> lines) {
    return lines.map(line -> line + "\n").collect(Collectors.joining()).getBytes(UTF_8);
  }
}
