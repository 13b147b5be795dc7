package dev.varve.sandbox;

import dev.varve.oci.BlobSource;
import dev.varve.oci.Descriptor;
import dev.varve.oci.Digest;

/** A layer of a builder image. {@code source} is opened only if the engine lacks the layer. */
public record RootfsLayer(Descriptor blob, Digest diffId, BlobSource source) {}
