/** {@code varve doctor}: checks of the machine. */
@NullMarked
package dev.varve.tool.doctor;

import org.jspecify.annotations.NullMarked;
