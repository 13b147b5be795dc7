/** The operations of a Dockerfile's instructions, with Docker's meaning. */
@NullMarked
package dev.varve.builder.instruction;

import org.jspecify.annotations.NullMarked;
