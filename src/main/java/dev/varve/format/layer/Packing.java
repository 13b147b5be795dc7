package dev.varve.format.layer;

import dev.varve.InputException;
import dev.varve.format.compress.Codec;

/**
 * How a layer is split into blobs and compressed. It has no effect on the layer's content digest.
 *
 * @param maxSize the cap on a part's uncompressed tar; one file or link group may exceed it
 */
public record Packing(Codec codec, long maxSize) {
  public Packing {
    if (maxSize <= 0) {
      throw new InputException("the maximum layer size must be above zero, such as 500MB");
    }
  }
}
