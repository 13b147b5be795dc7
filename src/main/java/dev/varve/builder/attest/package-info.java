/** The SBOM and the provenance of an image. Both are functions of the facts of its build. */
@NullMarked
package dev.varve.builder.attest;

import org.jspecify.annotations.NullMarked;
