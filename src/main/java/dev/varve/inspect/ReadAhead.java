package dev.varve.inspect;

import dev.varve.Background;
import dev.varve.BulkInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Future;

/**
 * Reads a stream on a thread of its own. Only one core can inflate or hash a blob, so that core
 * should do nothing else: most of an image is often in one layer.
 */
public final class ReadAhead extends BulkInputStream {
  private static final int BLOCK = 256 << 10;
  private static final int BLOCKS = 8;

  private final InputStream in;
  private final Background thread = new Background("read ahead", 1);
  private final Queue<Future<ByteBuffer>> coming = new ArrayDeque<>();
  private ByteBuffer block = ByteBuffer.allocate(BLOCK).position(BLOCK);

  /** Closing this closes {@code in}. */
  public ReadAhead(InputStream in) {
    this.in = in;
    while (coming.size() < BLOCKS - 1) {
      fill(new byte[BLOCK]);
    }
  }

  private void fill(byte[] bytes) {
    coming.add(thread.start(() -> ByteBuffer.wrap(bytes, 0, in.readNBytes(bytes, 0, BLOCK))));
  }

  @Override
  protected int readSome(byte[] bytes, int offset, int length) throws IOException {
    while (!block.hasRemaining()) {
      if (block.limit() < BLOCK) {
        return -1;
      }
      // A failure stays at the head, so that no later read passes over it.
      ByteBuffer next = Background.await(coming.element());
      coming.remove();
      fill(block.array());
      block = next;
    }
    int count = Math.min(length, block.remaining());
    block.get(bytes, offset, count);
    return count;
  }

  @Override
  public void close() throws IOException {
    try (in) {
      thread.close();
    }
  }
}
