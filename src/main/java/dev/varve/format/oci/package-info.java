/** The documents of the OCI image format. All are immutable, and keep the bytes they came from. */
@NullMarked
package dev.varve.format.oci;

import org.jspecify.annotations.NullMarked;
