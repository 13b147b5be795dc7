package dev.varve.input.source;

import dev.varve.format.oci.Digest;
import dev.varve.format.tar.Entry;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * One file, folder or link of a local source, as it was when it was listed.
 *
 * @param content the digest of a file's bytes; absent for the other types
 */
record LocalFile(Entry entry, Path path, @Nullable Digest content) {}
