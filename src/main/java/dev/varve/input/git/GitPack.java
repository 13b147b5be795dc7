package dev.varve.input.git;

import com.google.common.hash.HashFunction;
import com.google.common.hash.HashingOutputStream;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.SortedSet;
import java.util.zip.Adler32;

/**
 * Writes <a href="https://git-scm.com/docs/gitformat-pack">a pack</a> with no deltas and no
 * compression. Git's own choice of both varies with its version and its zlib.
 */
final class GitPack {
  /** By their numbers. */
  private static final List<String> TYPES = List.of("", "commit", "tree", "blob", "tag");

  private static final int ZLIB_HEADER = 0x7801;
  private static final int BLOCK_SIZE = 0xffff;

  private GitPack() {}

  static void write(HostGit git, SortedSet<String> hashes, HashFunction hash, OutputStream file)
      throws IOException {
    HashingOutputStream hashing = new HashingOutputStream(hash, file);
    DataOutputStream out = new DataOutputStream(new BufferedOutputStream(hashing));
    out.writeBytes("PACK");
    out.writeInt(2);
    out.writeInt(hashes.size());
    try (GitObjects objects = git.objects(hashes)) {
      for (int i = 0; i < hashes.size(); i++) {
        GitObjects.Raw object = objects.next();
        writeHeader(object, out);
        writeStored(object, out);
      }
    }
    out.flush();
    file.write(hashing.hash().asBytes());
  }

  private static void writeHeader(GitObjects.Raw object, DataOutputStream out) throws IOException {
    int next = (TYPES.indexOf(object.type()) << 4) | (int) (object.size() & 0x0f);
    for (long rest = object.size() >> 4; rest > 0; rest >>= 7) {
      out.write(next | 0x80);
      next = (int) (rest & 0x7f);
    }
    out.write(next);
  }

  private static void writeStored(GitObjects.Raw object, DataOutputStream out) throws IOException {
    Adler32 checksum = new Adler32();
    out.writeShort(ZLIB_HEADER);
    long rest = object.size();
    do {
      byte[] block = object.body().readNBytes(BLOCK_SIZE);
      rest -= BLOCK_SIZE;
      out.writeBoolean(rest <= 0);
      out.writeShort(Short.reverseBytes((short) block.length));
      out.writeShort(Short.reverseBytes((short) ~block.length));
      out.write(block);
      checksum.update(block);
    } while (rest > 0);
    out.writeInt((int) checksum.getValue());
  }
}
