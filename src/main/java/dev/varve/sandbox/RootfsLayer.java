package dev.varve.sandbox;

import dev.varve.format.oci.BlobSource;
import dev.varve.format.oci.Descriptor;
import dev.varve.format.oci.Digest;

/** A layer of a root file system. {@code source} is opened only if the runner lacks the layer. */
public record RootfsLayer(Descriptor blob, Digest diffId, BlobSource source) {}
